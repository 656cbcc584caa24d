"""Known lights, and what the shipped networks make of photos that they were not trained on."""

import json

import cv2
import numpy as np
import pytest
from skimage import data

from photofix.backends import Networks
from photofix.colour.camera import MEAN_CAMERA_TO_SRGB, SRGB_TO_MEAN_CAMERA, angle_between, daylight
from photofix.colour.curves import linear_to_srgb, srgb_to_linear
from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.files.photo import Sensor
from photofix.pipeline.balance import Balance, camera_balance, estimate_balance
from photofix.pipeline.balance_estimate import estimate_rendered, is_monochrome
from photofix.pipeline.balance_map import confidence_map
from photofix.settings import Illuminant, Temperature, WhiteBalanceMode
from photofix.training.wb.data import read_data

CANON = Sensor(
    np.array([[0.6941, -0.1164, -0.0857], [-0.3825, 1.1597, 0.2534], [-0.0416, 0.154, 0.6039]]), np.array([0.5, 1, 0.6])
)
NIKON = Sensor(np.array([[0.8322, -0.3112, -0.1047], [-0.6367, 1.4342, 0.2179], [-0.0988, 0.1638, 0.6394]]))


def small(picture):
    return cv2.resize(picture, (256, 256), interpolation=cv2.INTER_AREA) / np.float32(255)


def auto(picture, sensor=None, visible=None):
    return estimate_balance(picture, sensor, WhiteBalanceMode.AUTO, Networks(), visible)


def with_cast(srgb, gains):
    in_camera = srgb_to_linear(srgb) @ SRGB_TO_MEAN_CAMERA.T * gains
    return linear_to_srgb((in_camera @ MEAN_CAMERA_TO_SRGB.T).clip(0, 1)).astype(np.float32)


@pytest.fixture(scope="module")
def photo():
    return small(data.stereo_motorcycle()[0])


@pytest.mark.parametrize("mode", [WhiteBalanceMode.OFF, WhiteBalanceMode.CAMERA])
def test_off_and_camera_keep_the_cameras_choice(photo, mode):
    assert estimate_balance(photo, None, mode, Networks()).is_identity
    assert estimate_balance(photo, CANON, mode, Networks()).degrees_from_as_shot == 0
    assert (
        angle_between(estimate_balance(photo, NIKON, mode, Networks()).illuminant, daylight(NIKON.xyz_to_camera)) < 1e-6
    )


def test_a_temperature_is_the_same_light_for_every_camera():
    for sensor in (CANON, NIKON, None):
        balance = camera_balance(sensor).lit_by(Temperature(3200, 12))
        assert (balance.temperature.kelvin, balance.temperature.tint) == pytest.approx((3200, 12), abs=0.5)
        assert balance.swatch == camera_balance(None).lit_by(Temperature(3200, 12)).swatch


@pytest.mark.parametrize("sensor", [None, CANON])
def test_strength_runs_from_the_cameras_balance_through_the_estimate(sensor):
    balance, colour = camera_balance(sensor).lit_by(Temperature(3000)), np.array([0.2, 0.15, 0.08])
    results = [balance.scaled(strength).transform().apply(colour) for strength in (0, 0.5, 1, 1.5)]
    np.testing.assert_allclose(results[0], camera_balance(sensor).transform().apply(colour), atol=1e-9)
    assert (np.diff([blue / (red + blue) for red, _, blue in results]) > 0).all()


def test_a_balance_survives_json():
    balance = camera_balance(CANON).lit_by(Illuminant((1, 2, 3))).scaled(0.5)
    assert Balance.from_dict(json.loads(json.dumps(balance.to_dict()))) == balance


def test_a_printed_illuminant_can_be_pasted_back(photo):
    found = auto(with_cast(photo, [1.5, 1, 0.6]))
    pasted = estimate_balance(photo, None, Illuminant(found.illuminant), Networks())
    np.testing.assert_allclose(pasted.transform().apply(photo), found.transform().apply(photo), atol=1e-5)


@pytest.mark.parametrize("gains", [(1.5, 1, 0.6), (0.65, 1, 1.5)])
def test_a_cast_is_removed(photo, gains):
    spoiled = with_cast(photo, gains)
    mended = linear_to_srgb(auto(spoiled).transform().apply(srgb_to_linear(spoiled)).clip(0, 1))
    assert np.abs(mended - photo).mean() < 0.45 * np.abs(spoiled - photo).mean()


@pytest.mark.parametrize("gain", [0.1, 1, 3])
def test_right_colour_is_left_alone_at_any_exposure(gain):
    exposed = linear_to_srgb((srgb_to_linear(small(data.astronaut())) * gain).clip(0, 1))
    assert angle_between(auto(exposed).illuminant, np.ones(3)) < 2


@pytest.mark.parametrize("picture", [data.chelsea, data.rocket, data.immunohistochemistry])
def test_fur_dusk_and_stain_are_no_cast(picture):
    assert auto(small(picture())).is_identity


@pytest.mark.parametrize("mood", ["warm", "sunset"])
def test_autumn_and_sunsets_stay_warm(shared_data, mood):
    paths = (shared_data / "validation" / "good").glob(f"mood_{mood}_*")
    assert {auto(small(cv2.imread(str(path))[..., ::-1])).is_identity for path in paths} == {True}


@pytest.mark.parametrize("gains", [(1.5, 1, 0.6), (1.8, 1, 0.45), (0.65, 1, 1.5)])
def test_a_second_run_changes_nothing(photo, gains):
    spoiled = with_cast(photo, gains)
    first = auto(spoiled)
    assert not first.is_identity
    assert auto(linear_to_srgb(first.transform().apply(srgb_to_linear(spoiled)).clip(0, 1))).is_identity


class Opinion:
    """Stands in for the network: it sees `light` at first, with this chance of a cast, and then `rest`."""

    def __init__(self, light, chance, rest=(1, 1, 1)):
        self.lights, self.chance = [np.array(rest), np.array(light)], chance

    def run(self, *_):
        return self.lights.pop()[None], np.ones((1, 8, 8)), np.array([[0.5, self.chance]])


def patches(*colours):
    """Stripes of these sRGB colours, each from dim to bright."""
    return np.float32(np.repeat(colours, 32, axis=0)[:, None] * np.linspace(0.6, 1, 128)[:, None])


LEAVES = [(0.8, 0.3, 0.1), (0.6, 0.6, 0.1)]


def found_among_greys(gains, opinion):
    return estimate_rendered(with_cast(patches(*LEAVES, (0.6,) * 3), gains), opinion).illuminant


def test_a_cast_that_uncovers_no_grey_is_doubted():
    gains = (1.3, 1, 0.75)
    assert estimate_rendered(with_cast(patches(*LEAVES), gains), Opinion(gains, 0.85)).illuminant is None
    assert found_among_greys(gains, Opinion(gains, 0.85)) is not None


def test_a_mild_cast_needs_more_evidence_than_a_strong_one():
    mild, strong = (1.15, 1, 0.87), (1.45, 1, 0.7)
    assert found_among_greys(mild, Opinion(mild, 0.65)) is None
    assert found_among_greys(strong, Opinion(strong, 0.65)) is not None


@pytest.mark.parametrize(("chance", "share"), [(0.95, 1), (0.7, 0.5)])
def test_a_second_look_counts_as_far_as_the_cast_is_sure(chance, share):
    first, rest = np.array([0.7, 1, 1.45]), np.array([0.97, 1, 1.03])
    found = found_among_greys(first, Opinion(first, chance, rest))
    assert angle_between(SRGB_TO_MEAN_CAMERA @ found, first * rest**share) < 0.1


@pytest.mark.parametrize("tone", [(1, 1, 1), (1.25, 1.05, 0.8), (0.7, 0.95, 1.3)])
def test_a_monochrome_photo_stays_as_it_is(photo, tone):
    toned = (photo.mean(axis=2, keepdims=True) * np.float32(tone)).clip(0, 1)
    assert auto(toned).is_identity
    assert not is_monochrome(photo / 8)


def test_hidden_pixels_have_no_say(photo):
    visible = np.broadcast_to(np.arange(256) < 180, (256, 256))
    spoiled = with_cast(photo, [1.5, 1, 0.6])
    assert auto(np.where(visible[..., None], spoiled, np.float32([0, 1, 0])), None, visible) == auto(
        spoiled, None, visible
    )


def test_two_cameras_find_the_same_light(photo):
    scene = srgb_to_linear(with_cast(photo * 0.7, [1.45, 1, 0.6])) @ SRGB_TO_XYZ.T
    first, second = (auto(scene @ sensor.xyz_to_camera.T, sensor).temperature.kelvin for sensor in (CANON, NIKON))
    assert first == pytest.approx(second, rel=0.005)
    assert 2300 < first < 3800


@pytest.mark.parametrize("level", [0, 1])
def test_a_raw_frame_that_shows_nothing_keeps_the_cameras_balance(level):
    balance = auto(np.full((4, 4, 3), level, np.float32), CANON)
    assert (balance.degrees_from_as_shot, balance.confidence) == (0, 0)


@pytest.mark.parametrize("sensor", [None, CANON])
def test_the_confidence_map_marks_some_places(photo, sensor):
    drawn = confidence_map(photo[:100], sensor, Networks())
    assert (drawn.shape, drawn.dtype) == ((100, 256, 3), np.uint8)
    assert np.ptp(np.ptp(drawn, axis=2)) > 50


def test_error_on_the_gehler_shi_fold_left_out(shared_data):
    scenes = [s for s in read_data([shared_data / "illuminants" / "gehler_shi.csv"]).scenes if s.fold == 1]
    found = [auto(scene.linear, Sensor(scene.xyz_to_camera)).illuminant for scene in scenes]
    assert angle_between(found, [scene.illuminant for scene in scenes]).mean() < 2.1
