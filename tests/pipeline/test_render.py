from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from photofix.colour.curves import srgb_to_linear
from photofix.colour.spaces import ADOBE_RGB, DISPLAY_P3, LINEAR_SRGB, PROPHOTO, SRGB
from photofix.errors import UsageError
from photofix.files.depth import to_depth, to_float
from photofix.files.photo import Photo
from photofix.pipeline import Correction, render
from photofix.pipeline.balance import camera_balance
from photofix.pipeline.develop import Development
from photofix.settings import Runtime
from tests.pipeline.scenes import NEUTRAL, WARM, lifting, noisy, raw_photo, rendered, scene

DEPTHS = [np.uint8, np.uint16, np.float32]


@pytest.fixture(scope="module")
def dark():
    return Photo(to_depth(noisy(scene(203, 301) * 0.2), np.uint8))


@pytest.fixture(scope="module")
def correction(dark):
    return lifting(dark, balance=WARM)


@pytest.mark.parametrize("tile", [7, 64, 100, 100_000])
def test_any_tile_gives_the_same_picture(dark, correction, tile):
    tiled = render(dark, correction, Runtime(tile=tile)).pixels
    assert np.abs(tiled.astype(int) - render(dark, correction).pixels).max() <= 1


def test_threads_and_rendering_in_place_change_nothing(dark, correction):
    copy = replace(dark, pixels=dark.pixels.copy())
    result = render(copy, correction, Runtime(threads=3, tile=40), in_place=True)
    assert result.pixels is copy.pixels
    np.testing.assert_array_equal(result.pixels, render(dark, correction, Runtime(threads=1, tile=40)).pixels)


@pytest.mark.parametrize("dtype", DEPTHS)
@pytest.mark.parametrize("space", [SRGB, PROPHOTO])
def test_strength_zero_returns_the_same_pixels(correction, dtype, space):
    photo = Photo(to_depth(noisy(scene()), dtype), space)
    np.testing.assert_array_equal(render(photo, correction.scaled(0)).pixels, photo.pixels)


def test_strength_moves_smoothly_to_beyond_the_default(dark, correction):
    pictures = [rendered(dark, correction.scaled(strength)) for strength in np.linspace(0, 1.5, 16)]
    steps = np.array([(second - first).mean() for first, second in pairwise(pictures)])
    assert 0 < steps.max() < 3 * steps.min()
    assert np.abs(rendered(dark, correction.scaled(0.001)) - pictures[0]).max() <= 1.01 / 255


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 0.8 / 255), (np.uint16, 1e-3), (np.float32, 1e-3)])
@pytest.mark.parametrize("space", [SRGB, DISPLAY_P3])
def test_the_tables_agree_with_the_formula(dtype, tolerance, space):
    photo = Photo(to_depth(scene(), dtype), space)
    expected = Development.of(photo, Correction(WARM)).apply(to_float(photo.pixels))
    np.testing.assert_allclose(rendered(photo, Correction(WARM)), expected, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("space", [SRGB, ADOBE_RGB, LINEAR_SRGB])
def test_deep_photos_pass_through_no_8_bit_step(correction, dtype, space):
    ramp = np.linspace(0.04, 0.06, 1000, dtype=np.float32)[None, :, None].repeat(3, 2)  # five levels of 255
    result = render(Photo(to_depth(ramp, dtype), space), correction).pixels
    assert result.dtype == dtype
    assert len(np.unique(result[..., 1])) > 900


def test_floats_keep_what_lies_past_white_and_survive_nan(correction):
    pixels = np.full((20, 20, 3), 0.1, np.float32)
    pixels[0, :3] = [[1] * 3, [4] * 3, [np.nan] * 3]
    result = render(Photo(pixels, LINEAR_SRGB), correction).pixels
    np.testing.assert_allclose(result[0, :2, 0], [1, 4], atol=1e-3)
    assert np.isfinite(result[1:]).all()


@pytest.mark.parametrize(
    "shape", [(1, 1, 3), (1, 1, 1), (2, 3, 3), (1, 40000, 3), (3000, 1, 1), (13, 12, 3), (30, 30, 1)]
)
@pytest.mark.parametrize("dtype", DEPTHS)
def test_any_shape_is_kept_and_lifted(correction, shape, dtype):
    result = render(Photo(to_depth(np.full(shape, 0.1, np.float32), dtype)), correction).pixels
    assert (result.shape, result.dtype) == (shape, dtype)
    assert 0.15 < to_float(result).min() <= to_float(result).max() < 0.6


def test_raw_is_developed_like_a_camera_jpeg_with_its_headroom_kept():
    photo = raw_photo(np.float32([0, 0.09, 0.5, 0.7, 0.9, 3])[None, :, None].repeat(3, 2))
    result = render(photo, Correction(camera_balance(photo.sensor)), dtype=np.uint8)
    black, grey, *highlights, clipped = result.pixels[0].astype(int)
    assert (result.sensor, result.space) == (None, SRGB)
    assert (black.max(), clipped.min()) == (0, 255)
    assert np.ptp(grey) <= 1
    assert 105 < grey[1] < 140
    assert np.all(np.diff([*np.mean(highlights, axis=1), 255]) >= 2)


def test_a_correction_for_a_rendered_photo_is_refused_for_raw():
    with pytest.raises(UsageError, match="RAW"):
        render(raw_photo(srgb_to_linear(scene())), Correction(NEUTRAL))
