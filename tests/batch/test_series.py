from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from photofix.batch.series import Series, treatments
from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.errors import UsageError
from photofix.files.photo import Sensor
from photofix.pipeline import Correction
from photofix.pipeline.balance import camera_balance
from photofix.settings import Illuminant, Settings, Temperature
from tests.batch.photos import save_photo


def raw(kelvin, gains=(1, 1, 1)):
    sensor = Sensor(np.diag(gains) @ np.linalg.inv(SRGB_TO_XYZ))
    return camera_balance(sensor).lit_by(Temperature(kelvin))


def shared_lights(balances, reference=None, folder=""):
    def survey(label, photos):
        return [(photo, Correction(balances[photo]).to_json()) for photo in photos]

    chosen = treatments(list(balances), Series(same_wb=True), Settings(), reference, survey, folder)
    return {photo: treatment.settings.wb for photo, treatment in chosen.items()}


def test_two_cameras_share_one_light_and_an_outlier_does_not_move_it():
    lights = shared_lights({"a": raw(3990), "b": raw(4000, gains=(0.5, 1, 0.7)), "outlier": raw(9000)})
    [light] = set(lights.values())
    assert light.kelvin == pytest.approx(4000, abs=2)


def test_a_raw_reference_does_not_turn_balanced_jpegs_blue(tmp_path):
    save_photo(tmp_path / "jpeg")
    (tmp_path / "raw").write_bytes(b"II*\0\x10\0\0\0CR\x02\0")  # how a CR2 file begins
    reference = raw(3000, gains=(0.5, 1, 0.7))
    with pytest.raises(UsageError, match="same kind"):
        shared_lights({"jpeg": camera_balance(None)}, reference, tmp_path)
    lights = shared_lights({"raw": raw(5000), "jpeg": camera_balance(None)}, reference, tmp_path)
    assert lights["raw"].kelvin == pytest.approx(3000, abs=2)
    assert lights["jpeg"] == Illuminant((1, 1, 1))


def test_a_set_gets_one_balance_or_that_of_its_reference(photofix):
    for number, gain in enumerate([(0.9, 0.6, 0.2), (0.3, 0.6, 0.9), (0.4, 0.9, 0.4)]):
        save_photo(Path(f"in/{number}.jpg"), number, gain=np.array(gain))
    same = photofix("batch", "in", "--same-wb", "--json")
    assert len({tuple(line["illuminant"]) for line in same.lines}) == 1
    assert set(photofix("batch", "in", "--same-wb", "--json").states.values()) == {"up to date"}
    [own] = photofix("wb", "--show-illuminant", "in/1.jpg", "--json").lines
    for command in (["batch", "in"], ["wb", "in/0.jpg", "in/2.jpg"]):
        copied = photofix(*command, "--reference", "in/1.jpg", "--json").lines
        assert copied and all(line["illuminant"] == pytest.approx(own["illuminant"], abs=1e-4) for line in copied)


def test_a_reference_that_cannot_be_read_stops_the_job(photofix):
    save_photo(Path("in/a.jpg"))
    ran = photofix("batch", "in", "--reference", "missing.jpg")
    assert ran.code == 1 and "missing.jpg" in ran.err
    assert not Path("in_fixed/a.jpg").exists()


def flicker(folder, frames):
    """The mean change of a pixel from one frame to the next, in levels of 255."""
    film = np.stack([np.asarray(Image.open(f"{folder}/frame{number}.png"), float) for number in range(frames)])
    return np.abs(np.diff(film, axis=0)).mean()


def test_a_sequence_flickers_five_times_less(photofix):
    random, frames = np.random.default_rng(0), 16
    for number in range(frames):  # names without leading zeros, so their order must be the natural one
        gain = 0.3 * 2 ** (random.normal(0, 0.35) + random.normal(0, 0.08, 3))
        save_photo(Path(f"in/frame{number}.png"), gain=gain)
    assert photofix("batch", "in", "--sequence").code == 0
    assert flicker("in_fixed", frames) < flicker("in", frames) / 5
    assert set(photofix("batch", "in", "--sequence", "--json").states.values()) == {"up to date"}
