"""The 60 real files of ../shared/data/formats, against their index and ExifTool."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from photofix.colour.spaces import ADOBE_RGB, SRGB
from photofix.errors import PhotofixError
from photofix.files import read_photo
from photofix.files.depth import to_float
from photofix.files.formats import Format, default_output_format
from tests.files.makers import difference

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "formats"
INDEX = FOLDER / "index.csv"
ROWS = {row["file"]: row for row in csv.DictReader(INDEX.read_text().splitlines())} if INDEX.exists() else {}
REFUSED = {
    "tiff/multipage.tif": "multi-page TIFF of 3 pages",
    "webp/animated.webp": "animated WebP of 42 frames",
    "heif/multi_image.heic": "multi-image HEIC of 3 pictures",
    "avif/animated_alpha.avif": "animated AVIF",
    "other/animated.gif": "GIF",
}
# Tags that describe the old file's storage or what was dropped from it, and are meant to change.
MAY_CHANGE = re.compile(
    r"Thumbnail(Offset|Length|Image$)|PreviewImage|Image(Width|Height)|Orientation$|:Compression|BitsPerSample|Strip"
    r"|Photometric|SamplesPerPixel|Planar|SubfileType|Predictor|SampleFormat|ExtraSamples|FillOrder|YCbCrSubSampling"
    r"|:Tile|XMP:Format|HasExtendedXMP"
)

pytestmark = pytest.mark.usefixtures("shared_data")


def corner(photo):
    """Encoding all of every file would take minutes."""
    alpha = None if photo.alpha is None else photo.alpha[:64, :64]
    return replace(photo, pixels=photo.pixels[:64, :64], alpha=alpha, sensor=None)


def in_srgb(photo):
    return SRGB.encode(photo.space.decode(to_float(photo.pixels)) @ photo.space.to_srgb.T).clip(0, 1)


@pytest.mark.parametrize("name", [name for name in ROWS if name not in REFUSED])
def test_size_depth_profile_and_tags_survive(name, save, tags_of):
    row, path = ROWS[name], FOLDER / name
    photo = read_photo(path)
    is_raw = name.startswith("raw/")
    assert photo.pixels.shape == (int(row["height"]), int(row["width"]), 1 if row["channels"] == "grey" else 3)
    assert photo.pixels.dtype == (
        "uint16" if is_raw else {"8": "uint8", "32 float": "float32"}.get(row["bits"], "uint16")
    )
    assert photo.pixels.flags.c_contiguous and photo.pixels.flags.writeable
    assert (photo.alpha is not None) == (row["channels"] == "RGBA")
    assert (photo.sensor is not None) == is_raw
    assert any("gain map" in note for note in photo.notes) == ("gain map" in row["metadata"])

    small = corner(photo)
    saved = save(small, default_output_format(path))
    again, before, after = read_photo(saved), tags_of(path), tags_of(saved)
    assert after.get("EXIF:Orientation", 1) == 1
    assert not [tag for tag in after if re.search("(Thumbnail|Preview)Image$|GainMap|DirectoryItem|^MPF:", tag)]
    assert after.get("ExifTool:Warning") in (None, before.get("ExifTool:Warning"))
    if is_raw:
        for tag in {"EXIF:Make", "EXIF:Model", "EXIF:DateTimeOriginal", "EXIF:ExposureTime"} & before.keys():
            assert after[tag] == before[tag]
        return
    assert again.pixels.dtype == photo.pixels.dtype
    assert difference(again.pixels, small.pixels) <= (0 if photo.source.compression.lossless else 3)
    if row["colour_space"].startswith("ICC") and row["channels"] != "CMYK":
        assert again.space.icc == photo.space.icc is not None
    groups = ("MakerNotes", "IPTC", "EXIF:GPS", "EXIF:Date", "EXIF:Lens", "XMP:Creator")
    if not photo.notes:
        groups += ("EXIF", "XMP")
    kept = {tag: value for tag, value in before.items() if tag.startswith(groups) and not MAY_CHANGE.search(tag)}
    assert {tag: after.get(tag) for tag in kept} == kept


@pytest.mark.parametrize("name", REFUSED)
def test_animations_and_pages_are_refused_by_name(name):
    with pytest.raises(PhotofixError, match=REFUSED[name]):
        read_photo(FOLDER / name)


@pytest.mark.parametrize(
    "name", ["jpeg/canon_makernote.jpg", "jpeg/sony_makernote.jpg", "jpeg/nikon_gps.jpg", "tiff/camera_olympus.tif"]
)
def test_maker_notes_survive_in_every_format(name, format, save, tags_of):
    before, after = tags_of(FOLDER / name), tags_of(save(corner(read_photo(FOLDER / name)), format))
    notes = {tag: value for tag, value in before.items() if tag.startswith("MakerNotes") and not MAY_CHANGE.search(tag)}
    assert len(notes) > 15
    assert {tag: after.get(tag) for tag in notes} == notes


def test_the_eight_orientations_show_one_scene():
    pictures = [read_photo(FOLDER / f"jpeg/orientation_{n}.jpg", at_least=100).pixels for n in range(1, 9)]
    assert max(difference(pictures[0], picture) for picture in pictures) < 2


def test_the_four_pizzas_agree():
    names = ("srgb", "adobergb", "displayp3", "prophoto")
    pictures = [in_srgb(read_photo(FOLDER / f"jpeg/pizza_{name}.jpg", at_least=300)) for name in names]
    assert max(difference(pictures[0], picture) for picture in pictures) < 0.7


def test_adobe_rgb_by_exif_alone():
    assert read_photo(FOLDER / "jpeg/adobergb_exif_r03_only.jpg").space is ADOBE_RGB


def test_pq_looks_like_its_authors_standard_range_rendering():
    mapped, theirs = (
        in_srgb(read_photo(FOLDER / name)) for name in ("avif/hdr_pq_rec2020.avif", "jpeg/gainmap_adobe.jpg")
    )
    assert difference(mapped, theirs) < 12


def test_cmyk_without_a_profile_agrees_with_pillow():
    path = FOLDER / "jpeg/cmyk_no_profile.jpg"
    assert difference(read_photo(path).pixels, np.asarray(Image.open(path).convert("RGB"))) < 1


def test_a_crw_keeps_its_camera_and_exposure(save, tags_of):
    tags = tags_of(save(corner(read_photo(FOLDER / "raw/canon_s40.crw", at_least=64)), Format.JPEG))
    assert (tags["EXIF:Model"], tags["EXIF:ExposureTime"], tags["EXIF:ISO"]) == ("PowerShot S40", 0.25, 50)
    assert tags["EXIF:DateTimeOriginal"] == "2021:03:26 21:16:32"


@pytest.mark.parametrize("name", ["raw/kodak_dc50.kdc", "raw/canon_550d_chart.dng", "raw/kodak_c330.raw"])
def test_a_raw_file_under_another_name_is_still_raw(name, tmp_path):
    (tmp_path / "photo.tif").write_bytes((FOLDER / name).read_bytes())
    assert read_photo(tmp_path / "photo.tif").pixels.shape[1] == int(ROWS[name]["width"])


@pytest.mark.parametrize("name", [name for name in ROWS if name not in REFUSED])
def test_a_file_cut_short_is_refused_in_silence(name, tmp_path, capfd):
    data = (FOLDER / name).read_bytes()
    path = tmp_path / Path(name).name
    path.write_bytes(data[: len(data) * 2 // 5])
    with pytest.raises(PhotofixError, match=r"truncated|damaged"):
        read_photo(path)
    assert capfd.readouterr().err == ""
