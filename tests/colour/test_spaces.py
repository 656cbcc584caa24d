"""Curves, matrices, profiles and HDR, against colour-science and Little CMS."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from photofix.colour import hdr, icc
from photofix.colour.curves import SRGB_CURVE, PowerCurve, TableCurve, srgb_to_linear
from photofix.colour.spaces import ADOBE_RGB, DISPLAY_P3, PROPHOTO, SRGB, ColourSpace

colour = pytest.importorskip("colour")

RAMP = np.linspace(0, 1, 101)
SPACES = {"Adobe RGB (1998)": ADOBE_RGB, "Display P3": DISPLAY_P3, "ProPhoto RGB": PROPHOTO}


def test_known_curves():
    assert srgb_to_linear(RAMP) == pytest.approx(colour.models.eotf_sRGB(RAMP))
    assert hdr.pq_to_nits(RAMP) == pytest.approx(colour.models.eotf_ST2084(RAMP))
    signal = np.random.default_rng(0).random((50, 3))
    assert hdr.hlg_to_nits(signal) == pytest.approx(colour.models.eotf_BT2100_HLG(signal), rel=1e-4)


@pytest.mark.parametrize("curve", [SRGB_CURVE, PowerCurve(1.8), TableCurve(RAMP**2)])
def test_curves_invert_past_both_ends_and_keep_float32(curve):
    values = np.linspace(-0.5, 3, 200, dtype=np.float32)
    again = curve.encode(curve.decode(values))
    assert again.dtype == np.float32 and again == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize("name", SPACES)
def test_known_matrices(name):
    expected = colour.matrix_RGB_to_RGB(name, "sRGB", "Bradford")
    assert SPACES[name].to_srgb == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("space", [*SPACES.values(), ColourSpace("Table", TableCurve(RAMP**2), DISPLAY_P3.to_srgb)])
def test_little_cms_reads_our_profiles_as_we_mean_them(space):
    pixels = np.random.default_rng(0).integers(90, 170, (16, 16, 3), np.uint8)
    profiles = io.BytesIO(icc.build_profile(space)), ImageCms.createProfile("sRGB")
    theirs = np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), *profiles))
    ours = SRGB.encode(space.decode(pixels / 255) @ space.to_srgb.T).clip(0, 1) * 255
    assert np.abs(theirs - ours).mean() < 0.5


def test_we_read_little_cms_profiles_as_it_means_them():
    assert icc.space_of_profile(imagecodecs.cms_profile("srgb")).is_srgb
    adobe = icc.space_of_profile(imagecodecs.cms_profile("adobergb"))
    assert adobe.to_srgb == pytest.approx(ADOBE_RGB.to_srgb, abs=2e-3)
    assert icc.space_of_profile(imagecodecs.cms_profile("gray", gamma=1.8)).decode(RAMP) == pytest.approx(
        RAMP**1.8, abs=1e-4
    )


def test_a_profile_of_another_kind_is_measured_and_kept():
    """Parametric type 1 stands in for look-up tables, which are measured in the same way."""
    profile = icc.build_profile(ADOBE_RGB).replace(b"para\0\0\0\0\0\3", b"para\0\0\0\0\0\1")
    space = icc.space_of_profile(profile)
    assert (space.name, space.icc) == ("Embedded tables", profile)
    assert space.to_srgb == pytest.approx(ADOBE_RGB.to_srgb, abs=2e-3)
    assert space.decode(RAMP) == pytest.approx(ADOBE_RGB.decode(RAMP), abs=1e-3)


@pytest.mark.parametrize("peak", [0.8, 1.5, 5, 49])
def test_highlights_roll_off_to_white_and_the_rest_stays(peak):
    linear = np.linspace(0, peak, 2000)[:, None] * [1, 0.5, 0.25]
    mapped = hdr.compress_highlights(linear, peak)
    assert (np.diff(mapped[:, 0]) > 0).all() and mapped.max() == pytest.approx(min(peak, 1))
    assert mapped[linear[:, 0] < 0.4] == pytest.approx(linear[linear[:, 0] < 0.4])
    assert mapped[:, 1] == pytest.approx(mapped[:, 0] / 2)
