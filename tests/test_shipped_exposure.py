"""What the shipped exposure weights do to photos that they never saw."""

import numpy as np
import pytest
from skimage import data

import photofix

PHOTOS = {name: getattr(data, name)() for name in ("astronaut", "chelsea", "coffee")}


def enhance(pixels):
    return photofix.enhance_array(pixels, settings=photofix.Settings(wb="off"))


def exposed(pixels, stops):
    return np.rint(255 * ((pixels / 255) ** 2.2 * 2.0**stops).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)


def distance(first, second):
    return np.abs(first.astype(float) - second).mean()


@pytest.mark.parametrize("name", PHOTOS)
@pytest.mark.parametrize(("stops", "error_left"), [(-4, 0.35), (-2.5, 0.5), (2, 0.75)])
def test_a_wrong_exposure_is_mostly_undone(name, stops, error_left):
    spoiled = exposed(PHOTOS[name], stops)
    fixed = enhance(spoiled)
    assert distance(fixed, PHOTOS[name]) < error_left * distance(spoiled, PHOTOS[name])


@pytest.mark.parametrize("name", PHOTOS)
@pytest.mark.parametrize("stops", [-4, -2.5])
def test_a_second_run_on_a_dark_photo_does_little(name, stops):
    spoiled = exposed(PHOTOS[name], stops)
    fixed = enhance(spoiled)
    assert distance(enhance(fixed), fixed) < 0.4 * distance(fixed, spoiled)


@pytest.mark.parametrize("name", PHOTOS)
def test_a_second_run_on_a_blown_photo_neither_overshoots_nor_greys_the_whites(name):
    spoiled = exposed(PHOTOS[name], 2)
    spoiled[:40] = 255
    fixed = enhance(spoiled)
    again = enhance(fixed)
    assert distance(again[40:], PHOTOS[name][40:]) < distance(fixed[40:], PHOTOS[name][40:]) + 2
    assert again[:30].min() >= 254


@pytest.mark.parametrize("name", PHOTOS)
def test_a_good_photo_barely_moves(name):
    assert distance(enhance(PHOTOS[name]), PHOTOS[name]) < 10


def test_a_shaded_subject_is_lifted_and_the_bright_side_is_not_blown():
    photo = PHOTOS["astronaut"]
    scene = np.concatenate([exposed(photo, -4), PHOTOS["chelsea"][:256, :256].repeat(2, 0).repeat(2, 1)], axis=1)
    fixed = enhance(scene)
    assert fixed[:, :512].mean() > 1.4 * scene[:, :512].mean()
    assert (fixed[:, 512:].min(axis=2) > 245).mean() < 0.01


@pytest.mark.parametrize("stops", [-3, 2])
def test_clipped_white_stays_clean_and_black_stays_black(stops):
    photo = exposed(PHOTOS["coffee"], stops)
    photo[:80], photo[-40:] = 255, 0
    fixed = enhance(photo).astype(int)
    assert fixed[:70].min() >= 254 and np.ptp(fixed[:70], axis=2).max() <= 1
    assert fixed[-30:].max() <= 1
