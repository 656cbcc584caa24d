from dataclasses import replace

import numpy as np
import pytest

from photofix.backends import Networks
from photofix.colour.curves import srgb_to_linear
from photofix.colour.spaces import ADOBE_RGB, DISPLAY_P3, LINEAR_SRGB, PROPHOTO
from photofix.files.depth import to_depth
from photofix.files.photo import Photo
from photofix.pipeline import decide, render
from photofix.pipeline.proxy import Proxy
from photofix.settings import Settings, WhiteBalanceMode
from tests.pipeline.scenes import StandInNetworks, lifted, psnr, raw_photo, rendered, scene

EXPOSURE_ONLY = Settings(WhiteBalanceMode.OFF)


def corrected(photo, function=lifted):
    return render(photo, decide(photo, EXPOSURE_ONLY, StandInNetworks(function)))


def test_a_photo_that_the_network_leaves_alone_keeps_its_pixels():
    photo = Photo(to_depth(scene(), np.uint8), ADOBE_RGB)
    np.testing.assert_array_equal(corrected(photo, lambda srgb: srgb).pixels, photo.pixels)


@pytest.mark.parametrize("space", [DISPLAY_P3, ADOBE_RGB, PROPHOTO, LINEAR_SRGB])
def test_one_scene_comes_out_alike_in_any_colour_space(space):
    srgb = scene() * np.float32(0.3)
    pixels = space.encode(srgb_to_linear(srgb) @ space.from_srgb.T).astype(np.float32)
    result = corrected(Photo(to_depth(pixels, np.uint16), space))
    assert result.space is space
    assert psnr(Proxy.within(result, 300).as_shot(), corrected(Photo(srgb)).pixels) > 36


def test_colours_beyond_srgb_stay_beyond_it():
    pixels = scene() * np.float32(0.3)
    pixels[50:90, 50:90] = [0, 0.3, 0]
    green = corrected(Photo(pixels, DISPLAY_P3)).pixels[70, 70]
    assert green[1] > 0.5
    assert (DISPLAY_P3.to_srgb @ DISPLAY_P3.decode(green))[0] < -0.15 * DISPLAY_P3.decode(green)[1]


@pytest.mark.parametrize("channels", [1, 3])
def test_black_and_white_is_not_tinted(channels):
    grey = to_depth(scene()[..., 1:2].repeat(channels, 2) * np.float32(0.3), np.uint8)
    result = corrected(Photo(grey), lambda srgb: lifted(srgb) * np.float32([1, 0.9, 0.8])).pixels
    assert result.mean() > 2 * grey.mean()
    assert np.ptp(result, axis=2).max() == 0


@pytest.mark.parametrize("height", [200, 1100])
def test_hidden_pixels_sway_nothing(height):
    alpha = np.full((height, 300), 255, np.uint8)
    alpha[:, :131] = 0
    results = []
    for hidden in ([0, 0, 0], [255, 0, 255]):
        pixels = to_depth(scene(height) * np.float32(0.25), np.uint8)
        pixels[alpha == 0] = hidden
        photo = Photo(pixels, alpha=alpha)
        results.append(render(photo, decide(photo, Settings(), Networks())))
    assert results[0].alpha is alpha
    np.testing.assert_array_equal(results[0].pixels[:, 131:], results[1].pixels[:, 131:])


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 1, 1), (1, 2000, 3), (2000, 1, 3), (40, 40, 3)])
@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.filterwarnings("error")
def test_plain_black_and_plain_white_stay_so_at_any_size(shape, level):
    photo = Photo(np.full(shape, level, np.float32))
    np.testing.assert_allclose(rendered(photo, decide(photo, Settings(), Networks())), level, atol=0.041)


def test_a_wholly_transparent_photo_is_left_alone():
    photo = Photo(to_depth(scene(), np.uint8), alpha=np.zeros((200, 300), np.uint8))
    np.testing.assert_array_equal(render(photo, decide(photo, Settings(), Networks())).pixels, photo.pixels)


@pytest.mark.parametrize(("room", "turned_down"), [(0.2, True), (0.01, False)])
def test_raw_headroom_opens_a_bright_frame_but_a_window_darkens_no_room(room, turned_down):
    linear = np.full((100, 100, 3), room)
    linear[:20] = np.linspace(0.4, 0.8, 100)[:, None]
    photo = raw_photo(linear)
    photo = replace(photo, sensor=replace(photo.sensor, baseline_exposure=2))
    result = corrected(photo, lambda srgb: srgb).pixels / 65535
    assert (np.ptp(result[0, :, 1]) > 12 / 255) == turned_down
    assert result[-1].mean() > 0.25
