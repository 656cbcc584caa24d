import io
import struct
from dataclasses import replace

import numpy as np
import pytest
import rawpy

from photofix.colour.curves import linear_to_srgb, srgb_to_linear
from photofix.files import read_photo
from photofix.files.depth import to_float
from photofix.files.formats import Format, default_output_format
from photofix.files.metadata.exif import Exif
from photofix.files.metadata.ifd import Field
from photofix.files.raw import bayer
from photofix.files.raw.tags import read_metadata
from tests.files.makers import (
    RGGB,
    SRGB_TO_CAMERA,
    STORED,
    X_TRANS,
    XYZ_TO_CAMERA,
    camera_scene,
    difference,
    scene,
    write_dng,
    xmp_packet,
)

PATTERNS = {
    "RGGB": RGGB,
    "BGGR": [[2, 1], [1, 0]],
    "GRBG": [[1, 0], [2, 1]],
    "GBRG": [[1, 2], [0, 1]],
    "X-Trans": X_TRANS,
    "linear": None,
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_pixels_are_linear_camera_rgb_without_white_balance(pattern, tmp_path):
    light = camera_scene(516, 516)  # LibRaw demosaics no smaller X-Trans
    photo = read_photo(write_dng(tmp_path / "a.dng", light, PATTERNS[pattern]))
    assert difference(photo.pixels, light) < 0.3
    assert photo.sensor.xyz_to_camera / photo.sensor.xyz_to_camera[1, 1] == pytest.approx(XYZ_TO_CAMERA / 1.2, abs=2e-3)
    white = SRGB_TO_CAMERA.sum(axis=1)
    assert photo.sensor.as_shot == pytest.approx(white / white[1], abs=1e-3)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_reduced_size_has_the_same_colours(pattern, tmp_path):
    photo = read_photo(write_dng(tmp_path / "a.dng", camera_scene(), PATTERNS[pattern]), at_least=40)
    assert photo.source.size == (96, 120)
    assert to_float(photo.pixels).mean(axis=(0, 1)) == pytest.approx(camera_scene().mean(axis=(0, 1)), rel=0.02)


def test_a_monochrome_sensor_gives_linear_grey(tmp_path):
    grey = scene(96, 120, channels=1, dtype=np.float32) / 2
    photo = read_photo(write_dng(tmp_path / "a.dng", grey[..., 0], None))
    assert photo.sensor is None and difference(photo.space.decode(to_float(photo.pixels)), grey) < 0.1


def test_odd_sides(tmp_path):
    path = write_dng(tmp_path / "a.dng", camera_scene(97, 121))
    assert difference(read_photo(path).pixels, camera_scene(97, 121)) < 0.3
    assert read_photo(path, at_least=40).pixels.shape == (48, 60, 3)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("pattern", ["RGGB", "linear"])
def test_raw_is_turned_once(orientation, pattern, tmp_path, save):
    photo = read_photo(
        write_dng(tmp_path / "a.dng", STORED[orientation](camera_scene()), PATTERNS[pattern], orientation)
    )
    assert difference(photo.pixels, camera_scene()) < 0.3
    assert difference(read_photo(save(replace(photo, sensor=None), Format.TIFF)).pixels, photo.pixels) == 0


@pytest.mark.parametrize("pattern", ["RGGB", "X-Trans"])
def test_a_sensor_that_clips_below_its_stated_white_still_reaches_full_scale(pattern, tmp_path):
    light = camera_scene(516, 516)
    light[:120] = 0.85
    pixels = read_photo(write_dng(tmp_path / "a.dng", light, PATTERNS[pattern])).pixels
    assert pixels[20:100, 20:-20].min() > 65500


def test_demosaic_is_at_least_as_true_as_libraws_default(tmp_path):
    srgb = pytest.importorskip("skimage.data").astronaut()[:256, 100:356] / 255
    path = write_dng(tmp_path / "a.dng", srgb_to_linear(srgb) @ SRGB_TO_CAMERA.T * 0.6)
    with rawpy.imread(str(path)) as raw:
        gains = np.array(raw.camera_whitebalance[:3])
        options = {"output_color": rawpy.ColorSpace.raw, "gamma": (1, 1), "output_bps": 16, "no_auto_bright": True}
        ahd = raw.postprocess(use_camera_wb=True, adjust_maximum_thr=0, **options) * (gains.min() / gains)

    def error(camera):
        return np.square(
            linear_to_srgb((camera / 65535 / 0.6 @ np.linalg.inv(SRGB_TO_CAMERA).T).clip(0, 1)) - srgb
        ).mean()

    assert error(read_photo(path).pixels) < error(ahd) < 1e-3


def test_strips_leave_no_seam(monkeypatch):
    mosaic = bayer.Mosaic(
        np.random.default_rng(0).integers(0, 4096, (200, 64), np.uint16), np.array(RGGB), np.zeros((2, 2)), 4095
    )
    whole = bayer.demosaic(mosaic, np.array([2, 1, 1.5]))
    monkeypatch.setattr(bayer, "rows_for", lambda *_: 1)
    assert np.abs(bayer.demosaic(mosaic, np.array([2, 1, 1.5])).astype(int) - whole).max() <= 1


def test_lens_shading_maps_are_applied(tmp_path):
    """One map a colour, as phones write them: here the gain runs from 1 at the left to 2 at the right."""
    opcodes = struct.pack(">I", 4)
    for top, left in np.ndindex(2, 2):
        body = struct.pack(">10I4dI4f", top, left, 96, 120, 0, 1, 2, 2, 2, 2, 1, 1, 0, 0, 1, 1, 2, 1, 2)
        opcodes += struct.pack(">4I", 9, 0x01030000, 1, len(body)) + body
    shaded = camera_scene() / np.linspace(1, 2, 120)[:, None]
    path = write_dng(tmp_path / "a.dng", shaded, sensor_tags=[(51009, 7, len(opcodes), opcodes)])
    assert difference(read_photo(path).pixels, camera_scene()) < 0.5


def test_raw_is_known_by_its_content_and_never_read_as_its_thumbnail(tmp_path):
    path = write_dng(tmp_path / "a.tif", camera_scene(), tags=[(50730, "2i", 1, (3, 2))])
    photo = read_photo(path)
    assert (photo.pixels.shape, photo.sensor.baseline_exposure) == ((96, 120, 3), 1.5)
    assert default_output_format(path) is Format.JPEG


def test_raw_metadata_survives_without_the_raw_editors_settings(tmp_path, exiftool, format, save, tags_of):
    xmp = xmp_packet('xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="+2"')
    path = write_dng(tmp_path / "a.dng", camera_scene(), orientation=6, tags=[(700, "B", len(xmp), xmp)])
    expected = {"DateTimeOriginal": "2020:02:03 04:05:06", "LensModel": "50 mm", "FNumber": 2.8, "GPSLatitude": 48.5}
    exiftool("-m", *(f"-EXIF:{tag}={value}" for tag, value in expected.items()), path)
    tags = tags_of(save(replace(read_photo(path), sensor=None), format))
    assert {tag: tags[f"EXIF:{tag}"] for tag in expected} == expected
    assert (tags["EXIF:Model"], tags["EXIF:Orientation"], tags["XMP:Rating"]) == ("Model 1", 1, 4)
    assert not {"EXIF:DNGVersion", "XMP:Exposure2012"} & tags.keys()


def test_cr3_directories_are_gathered(tmp_path):
    def box(name, fields):
        block = Exif(main=fields).to_block()
        return struct.pack(">I4s", len(block) + 8, name) + block

    data = b"\0\0\0\x10ftypcrx \0\0\0\1" + box(b"CMT1", {272: Field.of_text("EOS R")})
    data += box(b"CMT2", {42036: Field.of_text("RF 50 mm")}) + box(b"CMT4", {1: Field.of_text("N")})
    with rawpy.imread(io.BytesIO(write_dng(tmp_path / "a.dng", camera_scene()).read_bytes())) as raw:
        exif = Exif.from_block(read_metadata(data, raw).exif)
    assert (exif.main[272].text, exif.photo[42036].text, exif.gps[1].text) == ("EOS R", "RF 50 mm", "N")
