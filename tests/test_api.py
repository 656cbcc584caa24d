import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import photofix
from photofix.colour.icc import build_profile
from photofix.colour.spaces import DISPLAY_P3
from photofix.files.depth import to_depth
from tests.pipeline.scenes import scene

PIXELS = to_depth(scene(40, 60) * np.float32(0.3), np.uint8)
COOLER = photofix.Settings(wb="4000K")
NOTHING = photofix.Settings(strength=0)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(PIXELS).save(tmp_path / "in" / "a.png")
    return tmp_path / "in" / "a.png"


def test_a_path_a_folder_an_image_and_an_array_give_one_picture_in_silence(source, capfd):
    result = photofix.enhance_file(str(source), source.parents[1] / "one.png", settings=COOLER)
    [outcome] = photofix.enhance_folder(source.parent, settings=COOLER)
    expected = photofix.enhance_array(PIXELS, settings=COOLER)
    assert not np.array_equal(expected, PIXELS)
    for image in (
        Image.open(result.output),
        Image.open(outcome.output),
        photofix.enhance_image(Image.open(source), settings=COOLER),
    ):
        np.testing.assert_array_equal(image, expected)
    assert capfd.readouterr() == ("", "")


def test_the_illuminant_is_the_same_for_each(source):
    assert (
        len({photofix.estimate_illuminant(picture).illuminant for picture in (source, Image.open(source), PIXELS)}) == 1
    )


def test_the_default_output_lies_beside_the_input_and_is_not_replaced(source):
    assert photofix.enhance_file(source).output == source.with_name("a_fixed.png")
    with pytest.raises(photofix.PhotofixError, match="exists"):
        photofix.enhance_file(source)
    assert photofix.enhance_file(source, output=photofix.Output(format="jpeg")).output.name == "a_fixed.jpg"


def test_a_result_can_be_turned_down(source):
    first = photofix.enhance_file(source, settings=COOLER)
    second = photofix.enhance_file(source, source.with_stem("b"), correction=first.correction.scaled(0.5))
    assert 0.2 * first.change < second.change < 0.8 * first.change


@pytest.mark.parametrize("shape", [(9, 8), (9, 8, 1), (9, 8, 2), (9, 8, 3), (9, 8, 4)])
@pytest.mark.parametrize("dtype", ["u1", ">u2", "f8"])
def test_an_array_keeps_its_shape_type_and_alpha_and_is_not_written_to(shape, dtype):
    pixels = (np.random.default_rng(0).random(shape, np.float32) * (1 if dtype == "f8" else 100)).astype(dtype)[::-1]
    original = pixels.copy()
    result = photofix.enhance_array(pixels, settings=COOLER)
    assert (result.shape, result.dtype) == (shape, pixels.dtype)
    np.testing.assert_array_equal(pixels, original)
    np.testing.assert_array_equal(photofix.enhance_array(pixels, settings=NOTHING), original)
    if shape[2:] in [(2,), (4,)]:
        np.testing.assert_array_equal(result[..., -1], original[..., -1])


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (PIXELS.transpose(2, 0, 1), "channels last"),
        (PIXELS[:0], "not a picture"),
        (PIXELS.astype(int), "int64"),
        (PIXELS.astype(float), "255"),
    ],
)
def test_an_array_that_would_be_misread_is_refused(pixels, cause):
    with pytest.raises(photofix.PhotofixError, match=cause):
        photofix.enhance_array(pixels)


@pytest.mark.parametrize(
    ("mode", "expected"), [("L", "L"), ("LA", "LA"), ("1", "L"), ("P", "RGB"), ("RGBA", "RGBA"), ("CMYK", "RGB")]
)
def test_every_mode_keeps_its_picture(mode, expected):
    image = Image.fromarray(PIXELS).convert(mode)
    result = photofix.enhance_image(image, settings=NOTHING)
    assert result.mode == expected
    np.testing.assert_array_equal(result, image.convert(expected))


def test_an_image_comes_back_upright_with_its_profile_and_exif():
    exif, profile, file = Image.Exif(), build_profile(DISPLAY_P3), io.BytesIO()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Model: "Box"})
    Image.fromarray(PIXELS).save(file, "JPEG", exif=exif, icc_profile=profile)
    result = photofix.enhance_image(Image.open(file), settings=NOTHING)
    np.testing.assert_array_equal(result, ImageOps.exif_transpose(Image.open(file)))
    assert dict(result.getexif()) == {ExifTags.Base.Orientation: 1, ExifTags.Base.Model: "Box"}
    assert result.info["icc_profile"] == profile


def test_importing_the_package_loads_no_numpy():
    code = "import sys, photofix; photofix.Settings(); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PIXELS).save("dark.jpg")
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert {path.name for path in tmp_path.iterdir()} == {"dark.jpg", "dark_fixed.jpg", "gentle.png", "half.tiff"}
