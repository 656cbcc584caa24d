import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from photofix.cli.entry import run
from photofix.errors import UsageError
from photofix.networks.csec.sight import Sight
from photofix.networks.store import load_network
from photofix.training.exposure.task import load_sight
from photofix.training.people import task, teacher
from photofix.weights_folder import SHIPPED

SIDE = teacher.PATCHES


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name in ("astronaut", "coffee"):
        Image.fromarray(getattr(data, name)()[::2, ::2]).save(folder / f"{name}.png")
    return folder


def test_the_cascade_boxes_a_face_and_not_a_cup():
    woman, cup = teacher.face_boxes([data.astronaut()[::2, ::2] / 255, data.coffee()[::2, ::2] / 255])
    assert woman[4, 8] and woman.float().mean() < 0.1 and not cup.any()


def made_up_teachers(monkeypatch, count=24):
    """Every other photo has a person under a face, and both have boxes a patch too large. Gives the true masks."""
    torch.manual_seed(0)
    truth = torch.zeros(count, 2, SIDE, SIDE)
    truth[1::2, 0, 3:, 5:13], truth[1::2, 1, 3:8, 6:12] = 1, 1
    features = 8 * truth.permute(0, 2, 3, 1) @ torch.randn(2, 16) + torch.randn(count, SIDE, SIDE, 16)
    boxes = truth.bool() | truth.bool().roll(1, 3)
    monkeypatch.setattr(teacher, "describe", lambda photos: features)
    monkeypatch.setattr(teacher, "person_boxes", lambda photos: boxes[list(photos), 0])
    monkeypatch.setattr(teacher, "face_boxes", lambda photos: boxes[list(photos), 1])
    return truth


def test_loose_boxes_become_exact_masks(monkeypatch):
    truth = made_up_teachers(monkeypatch)
    assert torch.equal(teacher.label_people(range(len(truth))) > 0.8, truth.bool())


def test_photos_without_faces_are_refused(monkeypatch):
    truth = made_up_teachers(monkeypatch)
    monkeypatch.setattr(teacher, "face_boxes", lambda photos: torch.zeros(len(photos), SIDE, SIDE, dtype=torch.bool))
    with pytest.raises(UsageError, match="no faces"):
        teacher.label_people(range(len(truth)))


def test_a_new_exposure_network_sees_as_it_was_taught(photos, tmp_path, monkeypatch):
    shipped = load_sight(SHIPPED / "exposure.safetensors")
    pupil = Sight(shipped.config)
    pupil.load_state_dict(shipped.state_dict())
    monkeypatch.setattr(task, "new_sight", lambda: pupil)
    monkeypatch.setattr(task, "label_people", lambda photos: torch.zeros(len(photos), 2, SIDE, SIDE))
    people, exposure = tmp_path / "people", tmp_path / "exposure"
    assert run(["train", "people", str(photos), "--steps", "8", "--batch-size", "2", "-o", str(people)]) == 0
    assert run(["train", "exposure", str(photos), "--people", str(people), "--steps", "0", "-o", str(exposure)]) == 0

    taught, inside = load_sight(people / "people.safetensors"), load_network(exposure / "exposure.safetensors").sight
    torch.testing.assert_close(inside.state_dict(), taught.state_dict())
    woman = torch.from_numpy(data.astronaut() / np.float32(255)).permute(2, 0, 1)[None]
    assert taught.people(woman).mean() < shipped.people(woman).mean() / 2
