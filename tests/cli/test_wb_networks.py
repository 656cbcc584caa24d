"""`train wb` and `eval wb`, on a few generated scenes."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from photofix.cli.entry import run
from photofix.networks.fc4 import FC4, FC4Config
from photofix.networks.store import serialise_network
from photofix.training.wb.data import read_data
from photofix.training.wb.prepare import make_task, stored_network
from photofix.training.wb.presets import Architecture


@pytest.fixture(scope="module")
def lights(tmp_path_factory):
    """Reddish scenes, which grey world takes for reddish light."""
    folder, random = tmp_path_factory.mktemp("data") / "lights", np.random.default_rng(0)
    folder.mkdir()
    rows = ["file,fold,r,g,b"]
    for number in range(12):
        light = random.uniform(0.6, 1, 3)
        surfaces = np.kron(random.uniform(0.1, 1, (8, 8, 3)) * [1, 0.7, 0.5], np.ones((8, 8, 1)))
        cv2.imwrite(str(folder / f"{number}.png"), (60000 * surfaces * light).astype(np.uint16)[..., ::-1])
        rows.append(",".join(map(str, [f"{number}.png", number % 2 + 1, *light])))
    (folder / "lights.csv").write_text("\n".join(rows))
    return folder


def test_training_beats_grey_world_on_the_fold_left_out(lights, tmp_path, capsys):
    options = "--network fc4 --backbone none --bre --hold-out lights:1 --steps 40 --batch-size 4 --learning-rate 0.02"
    assert run(["train", "wb", str(lights), "-o", str(tmp_path), *options.split()]) == 0
    assert "BRE step" in capsys.readouterr().err
    options = ["--only", "lights:1", "--weights", str(tmp_path), "--brightness", "--json"]
    assert run(["eval", "wb", str(lights), *options]) == 0
    rows = {(row["method"], row["changed"]): row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert (rows["network", False]["count"], rows["network", True]["count"]) == (6, 36)
    assert rows["network", False]["mean"] < 0.7 * rows["grey world", False]["mean"]


def test_the_table_has_each_fold_and_the_baselines(lights, capsys):
    assert run(["eval", "wb", str(lights)]) == 0
    table = capsys.readouterr().out
    assert all(word in table for word in ("lights:1", "lights:2", "grey world", "shades of grey", "Worst"))


def test_the_rendered_task_mixes_casts_with_photos_left_alone(lights, tmp_path):
    Image.fromarray(data.astronaut()).save(tmp_path / "astronaut.png")
    found = read_data([lights, tmp_path], good_photos=True)
    torch.manual_seed(0)
    task = make_task(FC4(FC4Config(rendered=True, width=16)), found, [], None, 24, torch.device("cpu"))
    _, truth, fault, *_ = task.batch()
    chroma, spoiled = truth.amax(1) / truth.amin(1), fault > 0.5
    assert 3 < spoiled.sum() < 20
    assert chroma[~spoiled].min() < 1.001
    assert chroma[spoiled].min() > 1.02
    task(0).backward()
    assert task.network.stages[0].judge[2].weight.grad.abs().amax(1).min() > 0


def test_one_stage_starts_all_three(tmp_path):
    single = FC4(FC4Config(width=16))
    (tmp_path / "fc4").write_bytes(serialise_network(single))
    for stage in stored_network(tmp_path / "fc4", Architecture.C4).stages:
        torch.testing.assert_close(stage.head.bias, single.stages[0].head.bias)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--freeze-norms", "give --from"),
        ("--backbone none --favour other", "the sets are lights"),
        ("--for rendered --same-cameras", "are for linear data"),
        ("--for rendered --bre", "BRE is for linear data"),
        ("--for rendered --backbone none", "no good photos"),
        ("--backbone none --hold-out lights", "no pictures are left"),
        ("--backbone none --hold-out other", "the sets are lights"),
    ],
)
def test_wrong_usage(lights, tmp_path, capsys, options, cause):
    assert run(["train", "wb", str(lights), "-o", str(tmp_path), *options.split()]) == 2
    assert cause in capsys.readouterr().err


def test_frozen_norms_keep_their_statistics(lights):
    task = make_task(FC4(FC4Config(width=16)), read_data([lights]), [], None, 4, torch.device("cpu"))
    for frozen in (True, False):
        task.frozen_norms = frozen
        task.train()(0)
        assert task.network.stages[0].join[1].running_mean.any() != frozen


def test_favoured_pictures_fill_half_of_a_batch_and_have_their_share_of_the_rest(lights):
    found = read_data([lights])
    task = make_task(FC4(FC4Config(width=16)), found, ["lights/0.png"], None, 4, torch.device("cpu"), ["lights/1.png"])
    torch.manual_seed(0)
    assert (task.lottery.draw(4000) == 0).float().mean() == pytest.approx(1 / 2 + 1 / 22, abs=0.03)


def test_lights_stray_less_for_the_same_cameras(lights):
    found = read_data([lights])
    task = make_task(
        FC4(FC4Config(width=16)), replace(found, scenes=found.scenes[:1]), [], None, 64, torch.device("cpu")
    )
    spreads = []
    for same in (False, True):
        task.same_cameras = same
        torch.manual_seed(0)
        spreads.append(task.batch()[1].log().std(0).sum())
    assert 0 < spreads[1] < 0.6 * spreads[0]
