"""Size, depth, alpha and colour through every format."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from photofix.colour.icc import build_profile
from photofix.colour.spaces import ADOBE_RGB, DISPLAY_P3, LINEAR_SRGB, PROPHOTO, SRGB
from photofix.files import read_photo, write_photo
from photofix.files.depth import from_bits, to_bits, to_depth, to_float
from photofix.files.formats import Format
from photofix.files.orientation import transpose_in_place, upright
from photofix.files.photo import Photo
from tests.files.makers import STORED, difference, exif_block, scene, with_pillow


def noise(shape, dtype):
    return to_depth(np.random.default_rng(1).random(shape, np.float32), dtype)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_every_kind_of_picture_in_every_format(format, channels, dtype, has_alpha, save):
    alpha = noise((48, 64), dtype) if has_alpha else None
    photo = Photo(scene(channels=channels, dtype=dtype), alpha=alpha)
    again = read_photo(save(photo, format))
    assert (again.pixels.dtype != np.uint8) == (dtype != np.uint8 and format.is_deep)
    assert again.space.is_srgb
    expected = to_float(photo.pixels)
    if has_alpha and format is Format.JPEG:
        expected = 1 - (1 - expected) * to_float(alpha)[..., None]
    elif has_alpha:
        assert difference(again.alpha, alpha) < 0.3
    if channels == 1:
        assert np.ptp(to_float(again.pixels), axis=2).max() < 0.005
        assert again.is_grey or format in (Format.WEBP, Format.AVIF)
    assert difference(again.pixels[..., :channels], expected) < 4


@pytest.mark.parametrize(
    ("format", "dtype"),
    [
        ("png", "uint8"),
        ("png", "uint16"),
        ("tiff", "uint8"),
        ("tiff", "uint16"),
        ("tiff", "float32"),
        ("webp", "uint8"),
    ],
)
def test_lossless_formats_return_the_same_pixels(format, dtype, save):
    photo = Photo(noise((700, 500, 3), dtype), alpha=noise((700, 500), dtype))  # more than one strip
    again = read_photo(save(photo, Format(format)))
    assert np.array_equal(again.pixels, photo.pixels) and np.array_equal(again.alpha, photo.alpha)


def test_quality_100_is_lossless_where_the_format_can_be(format, save):
    photo = Photo(noise((48, 64, 3), np.uint8))
    loss = difference(read_photo(save(photo, format, quality=100)).pixels, photo.pixels)
    assert loss <= (1 if format is Format.JPEG else 0)


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (3, 2), (17, 33)])
def test_any_size(format, size, save):
    photo = Photo(np.full((*size, 3), (200, 120, 40), np.uint8))
    assert difference(read_photo(save(photo, format)).pixels, photo.pixels) < 3


@pytest.mark.parametrize("space", [DISPLAY_P3, ADOBE_RGB, PROPHOTO], ids=lambda space: space.name)
def test_a_profile_comes_back_byte_for_byte_even_when_stripping(format, space, save, tmp_path):
    profile = build_profile(space)
    photo = read_photo(with_pillow(tmp_path / "wide.png", icc_profile=profile))
    again = read_photo(save(photo, format, strip_metadata=True))
    assert again.space.icc == profile
    assert np.allclose(again.space.to_srgb, space.to_srgb, atol=1e-3)


def test_untagged_stays_untagged(format, save):
    assert read_photo(save(Photo(scene()), format)).space.icc is None


def test_a_grey_profile_becomes_rgb_where_grey_does(save, tmp_path):
    path = with_pillow(tmp_path / "grey.png", scene(channels=1), icc_profile=build_profile(PROPHOTO, b"GRAY"))
    space = read_photo(save(read_photo(path), Format.WEBP)).space
    assert space.icc[16:20] == b"RGB "
    assert space.decode(np.array(0.5)) == pytest.approx(0.5**1.8, abs=1e-4)


def test_linear_floats_get_a_curve_before_they_become_integers(format, save):
    linear = SRGB.decode(scene(dtype=np.float32) * 0.1)
    again = read_photo(save(Photo(linear, replace(PROPHOTO, curve=LINEAR_SRGB.curve)), format))
    assert np.allclose(again.space.to_srgb, PROPHOTO.to_srgb, atol=1e-3)
    assert difference(SRGB.encode(again.space.decode(to_float(again.pixels))), SRGB.encode(linear)) < 1.5


def test_the_same_photo_gives_the_same_bytes(format, save):
    photo = Photo(scene(600, 900), DISPLAY_P3)
    assert save(photo, format).read_bytes() == save(photo, format).read_bytes()


def test_flattening_is_noted(tmp_path):
    photo = Photo(scene(), alpha=np.zeros((48, 64), np.uint8))
    assert "no transparency" in write_photo(photo, tmp_path / "a.jpg", format=Format.JPEG)[0]


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "avif", "heic"])
def test_orientation_is_applied_exactly_once(orientation, suffix, tmp_path, save):
    path, stored = tmp_path / f"turned.{suffix}", np.ascontiguousarray(STORED[orientation](scene()))
    if suffix == "heic":  # with both the container's rotation and the EXIF tag, as an iPhone has
        heif = pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(stored))
        heif.save(path, exif=exif_block(orientation), quality=70, enc_params={"preset": "ultrafast"})
    else:
        with_pillow(path, stored, exif=exif_block(orientation))
    photo = read_photo(path)
    assert difference(photo.pixels, scene()) < 4
    assert photo.source.size == (48, 64)
    assert difference(read_photo(save(photo, photo.source.format)).pixels, scene()) < 5


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("shape", [(300, 37, 3), (129, 1, 1), (257, 2)])
def test_a_picture_of_several_strips_is_turned_exactly(orientation, shape):
    pixels = noise(shape, np.uint8)
    assert np.array_equal(upright(STORED[orientation](pixels).copy(), orientation), pixels)


@pytest.mark.parametrize(("shape", "bands"), [((24, 35, 3), 8), ((9, 4), 3), ((6, 1, 1), 2), ((4, 4, 3), 4)])
def test_transposing_in_place(shape, bands):
    pixels = noise(shape, np.uint16)
    expected = pixels.swapaxes(0, 1).copy()
    result = transpose_in_place(pixels, bands)
    assert np.array_equal(result, expected) and np.shares_memory(result, pixels)


@pytest.mark.parametrize("bits", [1, 4, 10, 12, 14])
def test_odd_depths_fill_the_range_and_come_back(bits):
    codes = np.arange(2**bits)
    stretched = from_bits(codes, bits)
    assert to_float(stretched)[-1] == 1
    assert np.array_equal(to_bits(stretched, bits), codes)
