import json
import shutil
import subprocess

import pytest

from photofix.files import write_photo
from photofix.files.formats import OUTPUT_FORMATS, can_write


@pytest.fixture(scope="session")
def exiftool():
    """Runs ExifTool, the independent reader and writer, and returns what it prints. One process serves all tests."""
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool")
    command = ["exiftool", "-stay_open", "True", "-@", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def run(*arguments):
            print(*arguments, "-execute", sep="\n", file=process.stdin, flush=True)
            return "".join(iter(process.stdout.readline, "{ready}\n"))

        yield run
        print("-stay_open\nFalse", file=process.stdin, flush=True)


@pytest.fixture(scope="session")
def tags_of(exiftool):
    """A file's tags as ExifTool reads them, by names such as "EXIF:Make"."""
    return lambda path: json.loads(exiftool("-json", "-G0", "-n", path))[0]


@pytest.fixture(params=OUTPUT_FORMATS, ids=str)
def format(request):
    if not can_write(request.param):
        pytest.skip("needs the heic extra")
    return request.param


@pytest.fixture
def save(tmp_path):
    """Writes a photo under a new name and returns the path."""

    def write(photo, format, **options):
        path = tmp_path / f"saved{len(list(tmp_path.iterdir()))}{format.suffix}"
        write_photo(photo, path, format=format, **options)
        return path

    return write
