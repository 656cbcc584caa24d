import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.batch.photos import contents, save_photo


@pytest.fixture(autouse=True)
def photo(photofix):
    return save_photo(Path("[warm].png"), gain=np.array([1, 0.6, 0.2]))


def test_show_illuminant_prints_and_writes_only_when_told(photofix, photo):
    ran = photofix("wb", "--show-illuminant", photo)
    assert ran.code == 0
    assert re.search(r"^\[warm\]\.png\n +swatch +#\w{6}\n.* \d+ K +tint .*\n +confidence +\d+%", ran.out)
    assert list(contents(Path())) == [photo.name]
    assert "illuminant" in photofix("wb", "--show-illuminant", photo, "-o", "out.png").out
    assert Path("out.png").exists()


def test_a_printed_illuminant_can_be_pasted_back(photofix, photo):
    printed = re.search(r"illuminant +(\S+)", photofix("wb", "--show-illuminant", photo, "-o", "auto.png").out)[1]
    assert photofix("wb", photo, "--wb", printed, "-o", "pasted.png").code == 0
    auto, pasted = (np.asarray(Image.open(name), int) for name in ("auto.png", "pasted.png"))
    assert np.abs(auto - pasted).max() <= 1


def test_wb_leaves_the_exposure_alone(photofix, photo):
    photofix("wb", photo, "--wb", "off", "-o", "same.png")
    assert np.array_equal(Image.open("same.png"), Image.open(photo))


def test_the_confidence_map_covers_the_photo(photofix, photo):
    assert photofix("wb", "--show-illuminant", photo, "--confidence-map", "map.png").code == 0
    assert Image.open("map.png").size == Image.open(photo).size
    assert photofix("wb", photo, photo, "--confidence-map", "other.png").code == 2
    assert photofix("wb", photo, "-o", "one.png", "--confidence-map", "one.png").code == 1


def test_a_raw_file_shows_the_cameras_value_and_the_angle_to_it(photofix, shared_data):
    raw = shared_data / "formats/raw/canon_550d_chart.dng"
    [line] = photofix("wb", "--show-illuminant", raw, "--json").lines
    angle = np.degrees(np.arccos(np.dot(line["illuminant"], line["camera"]["illuminant"])))
    assert line["camera"]["angle"] == pytest.approx(angle, abs=0.1)
    assert re.search(r"camera +\S+ +\d+ K.* degrees away", photofix("wb", "--show-illuminant", raw).out)
