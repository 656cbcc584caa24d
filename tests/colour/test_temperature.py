import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photofix.colour.spaces import D65, xy_to_xyz
from photofix.colour.temperature import TINT_PER_DUV, temperature_to_xyz, xyz_to_temperature


@pytest.fixture(scope="module")
def colour():
    with warnings.catch_warnings(action="ignore"):  # it names each optional package that is missing
        return pytest.importorskip("colour")


@pytest.mark.parametrize("kelvin", [1700, 2856, 3500, 5000, 6504, 9000, 12000])
@pytest.mark.parametrize("duv", [-0.015, 0.0, 0.012])
def test_agrees_with_colour_science(colour, kelvin, duv):
    uv = colour.temperature.CCT_to_uv_Ohno2013(np.array([kelvin, duv]))
    found, tint = xyz_to_temperature(xy_to_xyz(colour.UCS_uv_to_xy(uv)))
    assert found == pytest.approx(kelvin, rel=0.015)
    assert tint / TINT_PER_DUV == pytest.approx(duv - (0.0032 if kelvin >= 5000 else 0), abs=3e-4)


@pytest.mark.parametrize(("xy", "kelvin"), [(D65, 6504), ((0.3457, 0.3585), 5003), ((0.44757, 0.40745), 2856)])
def test_standard_lights_have_their_temperature_and_no_tint(xy, kelvin):
    found, tint = xyz_to_temperature(xy_to_xyz(xy))
    assert found == pytest.approx(kelvin, rel=0.003)
    assert abs(tint) < 1


@given(st.floats(1500, 24000), st.floats(-60, 60))
def test_round_trip(kelvin, tint):
    found = xyz_to_temperature(7 * temperature_to_xyz(kelvin, tint))
    assert found == pytest.approx((kelvin, tint), rel=1e-3, abs=0.1)
