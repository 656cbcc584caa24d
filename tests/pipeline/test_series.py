import numpy as np
import pytest

from photofix.colour.curves import linear_to_srgb, srgb_to_linear
from photofix.files.depth import to_depth
from photofix.files.photo import Photo
from photofix.pipeline import Correction, blend, decide, steady
from photofix.settings import Settings, WhiteBalanceMode
from tests.pipeline.scenes import NEUTRAL, StandInNetworks, lifting, psnr, raw_photo, rendered, scene


def as_jpeg(linear):
    return Photo(to_depth(linear_to_srgb(linear.astype(np.float32)), np.uint8))


def flicker(pictures):
    return np.abs(np.diff(pictures, axis=0)).mean()


def test_blending_with_no_correction_is_half_the_strength():
    photo = Photo(scene() * 0.3)
    whole = lifting(photo)
    half = blend(whole, [whole, Correction(NEUTRAL)], [1, 1])
    assert psnr(rendered(photo, half), rendered(photo, whole.scaled(0.5))) > 60


@pytest.mark.parametrize("camera", [as_jpeg, raw_photo])
@pytest.mark.parametrize("exposure", [True, False])
def test_flicker_in_exposure_and_colour_falls_fivefold(camera, exposure):
    random = np.random.default_rng(0)
    linear = 0.25 * srgb_to_linear(scene(60, 90))
    frames = [camera(linear * 2 ** (random.normal(0, 0.3) + random.normal(0, 0.1, 3))) for _ in range(12)]
    corrections = [decide(frame, Settings(WhiteBalanceMode.OFF, exposure), StandInNetworks()) for frame in frames]
    alone, together = (
        list(map(rendered, frames, chosen, strict=True)) for chosen in (corrections, steady(corrections))
    )
    assert flicker(together) < flicker(alone) / 5


def test_a_slow_sunset_is_kept():
    linear = srgb_to_linear(scene(60, 90))
    frames = [as_jpeg(linear * 0.95**frame) for frame in range(30)]
    corrections = steady([decide(frame, Settings(WhiteBalanceMode.OFF, False), StandInNetworks()) for frame in frames])
    assert psnr(rendered(frames[15], corrections[15]), frames[15].pixels / 255) > 45
