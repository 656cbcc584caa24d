import sys

import pytest
from PIL import Image

from benchmarks.speed.cases import FORMATS, JPEG_KINDS
from benchmarks.speed.inputs import write_input
from benchmarks.speed.measure import side_by_side
from benchmarks.speed.training import steps_a_second
from photofix.files import read_photo


@pytest.mark.parametrize("suffix", FORMATS)
def test_inputs_are_photos_of_the_size_asked_for(tmp_path, suffix):
    write_input(tmp_path / f"photo.{suffix}", 0.54)
    photo = read_photo(tmp_path / f"photo.{suffix}")
    assert photo.pixels.shape == (600, 900, 3)
    assert (photo.sensor is not None) == (suffix == "dng")


def test_each_kind_of_jpeg_is_stored_as_its_name_says(tmp_path):
    stored = []
    for kind in JPEG_KINDS:
        write_input(tmp_path / "photo.jpg", 0.06, kind)
        photo = read_photo(tmp_path / "photo.jpg")
        stored.append((photo.source.colour_block, photo.pixels.shape[0], photo.space.is_srgb))
        assert ("progressive" in Image.open(tmp_path / "photo.jpg").info) == ("progressive" in kind)
    assert stored[:4] == [((1, 2), 200, True), ((2, 1), 300, True), ((2, 2), 300, False), ((1, 1), 200, True)]


def test_the_last_rate_of_a_training_run_that_ended_well_counts():
    script = "import sys; print('step 2  0.5/s\\nstep 9  1.5/s', file=sys.stderr); sys.exit(int(sys.argv[1]))"
    assert [steps_a_second([sys.executable, "-c", script, code]) for code in "01"] == ["1.5", "fails"]


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark runs on Linux")
def test_only_a_run_that_wrote_its_file_is_timed(tmp_path):
    written = tmp_path / "out"
    commands = {"works": ["touch", written], "idle": ["true"], "fails": ["false"], "absent": ["no-such-program"]}
    results = side_by_side(commands, lambda: written.unlink(missing_ok=True), written, budget=1, limit=60)
    assert results.pop("works").megabytes > 0
    assert results == {"idle": "fails", "fails": "fails", "absent": "not installed"}
