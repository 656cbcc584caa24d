import json

import numpy as np
import pytest
from PIL import Image

from photofix.colour.spaces import ADOBE_RGB
from photofix.files import read_photo, write_photo
from photofix.files.formats import Format
from photofix.files.photo import Metadata, Photo
from tests.files.makers import STORED, block_with_note, exif_block, jpeg_bytes, scene, with_pillow, xmp_packet

TAGS = {
    "EXIF:Make": "Maker",
    "EXIF:DateTimeOriginal": "2020:02:03 04:05:06",
    "EXIF:LensModel": "50 mm",
    "EXIF:ExposureTime": 0.004,
    "EXIF:GPSLatitude": 48.5,
    "EXIF:Artist": "Zoë",
    "XMP:Rating": 4,
    "XMP:Label": "日本 <&>",
}


@pytest.fixture(scope="module")
def tagged(tmp_path_factory, exiftool):
    folder = tmp_path_factory.mktemp("tagged")
    path, thumbnail = with_pillow(folder / "a.jpg", dpi=(300, 300)), with_pillow(folder / "t.jpg", scene(6, 8))
    exiftool(
        *(f"-{tag}={value}" for tag, value in TAGS.items()),
        *("-n", "-EXIF:Orientation=6", "-XMP-tiff:Orientation=6", "-ExifImageWidth=64", "-ExifImageHeight=48"),
        *("-IPTC:CodedCharacterSet=\x1b%G", "-IPTC:Keywords=sea", "-IPTC:Keywords=café", "-IPTC:City=Paris"),
        *("-Comment=A remark", f"-ThumbnailImage<={thumbnail}", f"-PhotoshopThumbnail<={thumbnail}", path),
    )
    return path


def test_tags_survive_across_formats_and_back(tagged, format, save, tags_of):
    there = save(read_photo(tagged), format)
    for path in (there, save(read_photo(there), Format.JPEG)):
        tags = tags_of(path)
        assert {tag: tags.get(tag) for tag in TAGS} == TAGS
        assert tags.get("IPTC:Keywords", tags.get("XMP:Subject")) == ["sea", "café"]
        assert tags.get("IPTC:City", tags.get("XMP:City")) == "Paris"
        assert (tags["EXIF:Orientation"], tags["XMP:Orientation"]) == (1, 1)
        assert (tags["EXIF:ExifImageWidth"], tags["EXIF:ExifImageHeight"]) == (48, 64)
        assert "ExifTool:Warning" not in tags
        assert path.read_bytes().count(b"\xff\xd8\xff") == (path.suffix == ".jpg")  # no thumbnail


def test_comment_and_resolution_survive_in_jpeg_and_png(tagged, save, tags_of):
    tags = tags_of(save(read_photo(save(read_photo(tagged), Format.PNG)), Format.JPEG))
    assert (tags["File:Comment"], tags["JFIF:XResolution"]) == ("A remark", 300)


def test_stripping_leaves_nothing(tagged, format, save, tags_of):
    path = save(read_photo(tagged), format, strip_metadata=True)
    assert not any(word in path.read_bytes() for word in (b"Maker", b"2020", b"Paris", b"remark", b"xmpmeta"))
    assert not [tag for tag in tags_of(path) if "GPS" in tag]


@pytest.mark.parametrize("order", "<>")
def test_a_maker_note_keeps_its_place(order, format, save, tags_of):
    photo = Photo(scene(dtype="uint16"), metadata=Metadata(block_with_note(700, order)))
    there = save(photo, format)
    again = read_photo(there)
    assert abs(again.pixels / (257 if format.is_deep else 1) - scene()).mean() < 3
    for path in (there, save(again, Format.JPEG)):
        tags = tags_of(path)
        assert tags["MakerNotes:CanonImageType"] == "IMG:Test camera"
        assert "ExifTool:Warning" not in tags


def test_a_maker_note_far_into_a_tiff_is_moved_with_its_pointers(save, tags_of):
    tiff = save(Photo(scene(), metadata=Metadata(block_with_note(100_000))), Format.TIFF)
    tags = tags_of(save(read_photo(tiff), Format.JPEG))
    assert tags["MakerNotes:CanonImageType"] == "IMG:Test camera"
    assert "ExifTool:Warning" not in tags


def test_a_preview_inside_a_maker_note_is_blanked(save):
    photo = Photo(scene(), metadata=Metadata(block_with_note(700, extra=jpeg_bytes(scene(6, 8)))))
    assert b"JFIF" not in save(photo, Format.PNG).read_bytes()


def test_exif_too_large_for_jpeg_loses_only_its_maker_note(tmp_path, tags_of):
    photo = Photo(scene(), metadata=Metadata(block_with_note(700, extra=b"x" * 70_000)))
    assert "maker note" in write_photo(photo, tmp_path / "a.jpg", format=Format.JPEG)[0]
    assert tags_of(tmp_path / "a.jpg")["EXIF:Make"] == "Canon"


def test_large_xmp_is_split_for_jpeg_and_joined_again(save, tags_of):
    xmp = xmp_packet(f'xmp:Label="{"é" * 40_000}"', f"<xmp:Nickname>{'n' * 70_000}</xmp:Nickname>")
    jpeg = save(Photo(scene(), metadata=Metadata(xmp=xmp)), Format.JPEG)
    for path in (jpeg, save(read_photo(jpeg), Format.PNG)):
        tags = tags_of(path)
        assert (tags["XMP:Rating"], len(tags["XMP:Label"]), len(tags["XMP:Nickname"])) == (4, 40_000, 70_000)


def test_a_gain_map_goes_with_the_tags_that_point_to_it(tmp_path, save, tags_of):
    xmp = xmp_packet(
        'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
        'xmlns:Container="http://ns.google.com/photos/1.0/container/"',
        "<Container:Directory><rdf:Seq><rdf:li>GainMap</rdf:li></rdf:Seq></Container:Directory>",
    )
    gain_map = Image.fromarray(scene(12, 16))
    photo = read_photo(with_pillow(tmp_path / "a.jpg", format="MPO", save_all=True, append_images=[gain_map], xmp=xmp))
    assert "gain map" in photo.notes[0]
    path = save(photo, Format.JPEG)
    assert not any(word in path.read_bytes() for word in (b"gain-map", b"GainMap", b"Container", b"MPF"))
    assert tags_of(path)["XMP:Rating"] == 4


def test_a_motion_photo_loses_its_video_and_says_so(tmp_path, save):
    xmp = xmp_packet('xmlns:Camera="http://ns.google.com/photos/1.0/camera/" Camera:MotionPhoto="1"')
    (tmp_path / "a.jpg").write_bytes(jpeg_bytes(xmp=xmp) + b"\0\0\0\x18ftypmp42" + bytes(500))
    photo = read_photo(tmp_path / "a.jpg")
    assert "video" in photo.notes[0]
    assert not any(word in save(photo, Format.JPEG).read_bytes() for word in (b"MotionPhoto", b"ftyp"))


def test_adobe_rgb_by_exif_gets_a_profile(tmp_path, exiftool, save):
    path = with_pillow(tmp_path / "a.jpg", exif=exif_block())
    exiftool("-n", "-EXIF:ColorSpace=65535", "-InteropIndex=R03", path)
    photo = read_photo(path)
    assert photo.space is ADOBE_RGB
    assert read_photo(save(photo, Format.PNG, strip_metadata=True)).space.to_srgb == pytest.approx(
        ADOBE_RGB.to_srgb, abs=1e-3
    )


def test_damaged_metadata_does_not_cost_the_picture(tmp_path, save):
    profile = bytes(16) + b"RGB " + bytes(200)
    photo = read_photo(with_pillow(tmp_path / "a.jpg", exif=b"Exif\0\0rubbish", xmp=b"<a>R&D", icc_profile=profile))
    assert [note.split()[1] for note in photo.notes] == ["EXIF", "colour"]
    assert read_photo(save(photo, Format.JPEG)).metadata.xmp == b"<a>R&D"


@pytest.mark.parametrize("orientation", STORED)
def test_a_face_region_turns_with_the_picture(orientation, tmp_path, exiftool, save):
    upright = np.zeros((40, 80, 1), np.uint8)
    upright[4:12, 50:70] = 255
    stored = np.ascontiguousarray(STORED[orientation](upright))
    rows, columns, _ = np.nonzero(stored)
    height, width, _ = stored.shape
    area = f"X={(columns.mean() + 0.5) / width},Y={(rows.mean() + 0.5) / height},W={(np.ptp(columns) + 1) / width}"
    path = with_pillow(tmp_path / "a.jpg", stored, exif=exif_block(orientation))
    exiftool(f"-RegionInfo={{RegionList=[{{Name=Face,Area={{{area},H={(np.ptp(rows) + 1) / height}}}}}]}}", path)
    tags = json.loads(exiftool("-json", "-struct", save(read_photo(path), Format.JPEG)))[0]
    assert tags["RegionInfo"]["RegionList"][0]["Area"] == pytest.approx({"X": 0.75, "Y": 0.2, "W": 0.25, "H": 0.2})


def test_utf16_xmp(save, tags_of):
    photo = Photo(scene(), metadata=Metadata(xmp=xmp_packet().decode().encode("utf-16")))
    assert tags_of(save(photo, Format.JPEG))["XMP:Rating"] == 4
