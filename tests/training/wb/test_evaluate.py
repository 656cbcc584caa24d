from dataclasses import astuple

import numpy as np
import pytest

from photofix.colour.camera import angle_between
from photofix.training.wb.data import read_data
from photofix.training.wb.evaluate import Errors, brightness_variants, grey_world, score
from photofix.training.wb.scenes import Scene


def test_statistics():
    assert astuple(Errors.of(np.array([9.0, 1, 2, 3, 4, 5, 6, 34]))) == pytest.approx((8, 4.5, 4.625, 1.5, 21.5))


def test_variants_change_brightness_alone():
    linear = np.random.default_rng(0).uniform(0.01, 1, (64, 64, 3)).astype(np.float32)
    for variant in brightness_variants(Scene("set", "name", linear, np.ones(3))):
        assert angle_between(variant.linear, linear).max() < 1e-3
        assert np.log(variant.linear / linear).std() > 0.1


def test_baselines_match_the_published_thumbnails(shared_data):
    rows = score(grey_world, read_data([shared_data / "illuminants" / "gehler_shi.csv"]).scenes)
    whole = {row.method: (row.errors.mean, row.errors.median) for row in rows if row.fold is None}
    assert whole["grey world"] == pytest.approx((4.742, 3.647), abs=2e-3)
    assert whole["shades of grey"] == pytest.approx((5.343, 2.972), abs=2e-3)
    assert sum(row.count for row in rows if row.fold and row.method == "network") == 568
