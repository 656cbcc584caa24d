import numpy as np
import pytest

from photofix.colour.curves import LOWEST_WHITE
from photofix.files.depth import to_depth
from photofix.files.photo import Photo
from photofix.pipeline import Correction
from photofix.pipeline.fit import SAMPLE, fit_tone
from photofix.pipeline.tone import KNOTS, PLACES, ToneGrid
from tests.pipeline.scenes import NEUTRAL, lifted, lifting, psnr, rendered, scene


def fitted(before, after):
    return fit_tone(before, after[SAMPLE])


def grey_ramp(height=64):
    """Black at the top, white at the bottom."""
    return Photo(np.linspace(0, 1, height, dtype=np.float32)[:, None, None].repeat(32, 1).repeat(3, 2))


@pytest.mark.parametrize(
    ("exposure", "gain", "saturation"), [(0.05, 20, 1), (0.3, 4, 1.3), (1, 1, 0.7), (1, 0.3, 1), (1, 1, 1)]
)
def test_the_render_follows_the_network(exposure, gain, saturation):
    before = scene(256, 256) * np.float32(exposure)
    after = lifted(before, gain, saturation)
    assert psnr(rendered(Photo(before), Correction(NEUTRAL, fitted(before, after))), after) > 40


def test_the_render_follows_the_network_where_it_recovers_half_clipped_highlights():
    before = (scene(256, 256) * np.float32(1.6)).clip(0, 1)
    inverse = 1 - before
    after = 1 - 3 * inverse / (1 + 2 * inverse.max(axis=2, keepdims=True))
    assert psnr(rendered(Photo(before), Correction(NEUTRAL, fitted(before, after))), after) > 36


def test_black_and_white_stay_put_under_a_tinted_lift():
    before = scene(256, 256) * np.float32(0.2)
    tone = fitted(before, lifted(before) * np.float32([1, 0.9, 0.8]))
    for strength in (1, 2):
        result = rendered(grey_ramp(), Correction(NEUTRAL, tone).scaled(strength))
        np.testing.assert_allclose(result[0], 0, atol=1e-4)
        np.testing.assert_allclose(result[-1], 1, atol=1e-4)


def test_small_lights_that_the_proxy_never_saw_keep_their_order_and_colour():
    dark = scene() * np.float32(0.05)
    correction = lifting(Photo(dark), gain=20)
    dark[100, 150:154] = [[0.6] * 3, [0.75] * 3, [0.9] * 3, [0.9, 0.1, 0.1]]
    *greys, red = rendered(Photo(to_depth(dark, np.uint8)), correction)[100, 150:154]
    assert np.all(np.diff([*np.mean(greys, axis=1), 1]) > 2 / 255)
    assert red[0] < 1
    assert red[1] < 0.2


def test_no_grid_can_reverse_contrast():
    fields = np.zeros((4, KNOTS, PLACES, PLACES), np.float16)
    fields[0] = np.random.default_rng(0).normal(0, 2, (KNOTS, 1, 1))
    result = rendered(grey_ramp(256), Correction(NEUTRAL, ToneGrid(fields, np.zeros((3, 3)))))
    curve = result[:, 0, 0]
    assert (np.maximum.accumulate(curve) - curve).max() < 0.25 / 255
    assert np.all(np.diff(curve[::16]) > 0)


def test_an_edge_between_shadow_and_sky_gets_no_halo():
    def frame(side):
        return (
            np.where(np.arange(side)[:, None] < side * 0.43, 0.8, 0.1)
            .astype(np.float32)[None]
            .repeat(side, 0)
            .repeat(3, 2)
        )

    before = frame(256)
    result = rendered(
        Photo(frame(1000)), Correction(NEUTRAL, fitted(before, np.where(before < 0.5, 4 * before, before)))
    )
    np.testing.assert_allclose(result[:, :430], 0.8, atol=2 / 255)
    np.testing.assert_allclose(result[:, 430:], 0.4, atol=2 / 255)


@pytest.mark.parametrize("white", [1, LOWEST_WHITE], ids=["clipped", "lowered before"])
def test_white_comes_down_no_further_than_its_limit(white):
    before = (scene(256, 256) * np.float32(1.6)).clip(0, 1)
    before[:40] = 1
    correction = Correction(NEUTRAL, fitted(before * np.float32(white), lifted(before, 0.3) * np.float32(0.96)))
    correction = Correction.from_json(correction.to_json())
    for strength, expected in ((0.5, (white + LOWEST_WHITE) / 2), (1, LOWEST_WHITE), (2, LOWEST_WHITE)):
        result = rendered(Photo(before * np.float32(white)), correction.scaled(strength))
        np.testing.assert_allclose(result[:36], expected, atol=1.2 * strength / 255)  # the table is coarse
