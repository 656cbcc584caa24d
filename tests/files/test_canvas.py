import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from photofix.files import read_photo
from photofix.files.canvas import canvas_for
from photofix.files.formats import Format
from photofix.files.read import as_photo, read_stored
from tests.files.makers import scene


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_is_decoded_into_its_canvas(mode, tmp_path):
    Image.fromarray(scene()).convert(mode).save(path := tmp_path / "a.jpg")
    canvas = canvas_for(path)
    stored = read_stored(path, Format.JPEG, 1, None, {len(canvas): canvas}.get)
    assert canvas[:] == stored.samples.tobytes()
    assert np.array_equal(as_photo(stored, path, Format.JPEG).pixels, read_photo(path).pixels)


def test_a_damaged_or_huge_file_gets_none(tmp_path):
    Image.new("RGB", (0x0123, 0x0123)).save(path := tmp_path / "a.jpg")
    whole = path.read_bytes()
    for data in (whole[:100], *(whole.replace(b"\x01\x23\x01\x23", size) for size in (b"\xff" * 4, bytes(4)))):
        path.write_bytes(data)
        assert canvas_for(path) is None


def test_it_can_be_started_before_numpy_is_imported():
    subprocess.run([sys.executable, "-c", "import sys, photofix.fix; assert 'numpy' not in sys.modules"], check=True)
