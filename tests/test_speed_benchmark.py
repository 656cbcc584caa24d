import sys

import pytest

from benchmarks.speed.cases import FORMATS
from benchmarks.speed.inputs import write_input
from benchmarks.speed.measure import side_by_side
from photofix.files import read_photo


@pytest.mark.parametrize("suffix", FORMATS)
def test_inputs_are_photos_of_the_size_asked_for(tmp_path, suffix):
    write_input(tmp_path / f"photo.{suffix}", 0.54)
    photo = read_photo(tmp_path / f"photo.{suffix}")
    assert photo.pixels.shape == (600, 900, 3)
    assert (photo.sensor is not None) == (suffix == "dng")


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark runs on Linux")
def test_only_a_run_that_wrote_its_file_is_timed(tmp_path):
    written = tmp_path / "out"
    commands = {"works": ["touch", written], "idle": ["true"], "fails": ["false"], "absent": ["no-such-program"]}
    results = side_by_side(commands, lambda: written.unlink(missing_ok=True), written, budget=1, limit=60)
    assert results.pop("works").megabytes > 0
    assert results == {"idle": "fails", "fails": "fails", "absent": "not installed"}
