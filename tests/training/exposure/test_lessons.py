import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from photofix.training.exposure import lessons, pool, spoil
from photofix.training.exposure.pictures import fuse
from photofix.training.exposure.scenes import find_scenes

CPU = torch.device("cpu")
PHOTO = data.astronaut()[::8, ::8]
BATCH = (torch.from_numpy(PHOTO).permute(2, 0, 1) / 255).expand(16, 3, 64, 64)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_exposure_is_monotonic_and_zero_stops_change_nothing():
    torch.testing.assert_close(spoil.exposed(BATCH, torch.tensor(0.0)), BATCH, atol=1e-4, rtol=0)
    assert (spoil.exposed(BATCH, torch.tensor(-1.0)) <= BATCH + 1e-5).all()
    assert (spoil.exposed(BATCH, torch.tensor(1.0)) >= BATCH - 1e-5).all()


@pytest.mark.parametrize(
    "fault", [f for f in lessons.FAULT_ODDS if f not in (spoil.unspoiled, spoil.low_key)], ids=lambda f: f.__name__
)
def test_a_fault_gives_a_valid_picture_that_differs_from_its_target(fault):
    photo, target = fault(BATCH)
    assert photo.min() >= 0 and photo.max() <= 1 + 1e-6
    assert (photo - target).abs().mean() > 0.03


def test_fusion_opens_shadows_and_keeps_highlights():
    scene = (PHOTO / np.float32(255)) ** 2.2 * np.where(np.arange(64) < 32, 0.03, 1)[:, None].astype(np.float32)
    frames = [(scene * gain).clip(0, 1) ** (1 / 2.2) for gain in (1, 4, 16)]
    fused = fuse(frames)
    assert fused[:, :28].mean() > 2 * frames[0][:, :28].mean()
    assert (fused[:, 36:] > 0.98).mean() < (frames[1][:, 36:] > 0.98).mean() / 2


def test_clipped_white_is_asked_to_stay_white(tmp_path):
    for name, colour in (("input", (255, 255, 255)), ("reference", (90, 140, 220))):
        (tmp_path / name).mkdir()
        Image.new("RGB", (32, 32), colour).save(tmp_path / name / "sky.png")
    photo, target = lessons.mixed_batch(pool.Pool.load(find_scenes([tmp_path]).scenes, CPU, print), 32, 32)
    clipped = photo.amin((1, 2, 3)) > 0.9999
    assert clipped.any()
    assert target[clipped].min() > 0.95


def test_data_beyond_a_shard_streams_through_and_a_bad_file_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "SHARD_PICTURES", 3)
    for level in range(8):
        Image.new("RGB", (8, 8), (level, level, level)).save(tmp_path / f"{level}.png")
    (tmp_path / "empty.jpg").touch()
    warnings = []
    shards = pool.Shards(find_scenes([tmp_path]).scenes, 12, CPU, warnings.append)
    held = [shards.at(step).pictures[:, 0, 0, 0].tolist() for step in range(3)]
    assert max(map(len, held)) <= 3
    assert sorted(level for shard in held for level in shard) == list(range(8))
    assert len(warnings) == 1 and "empty.jpg" in warnings[0]
