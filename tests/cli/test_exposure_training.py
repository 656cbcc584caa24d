import json

import numpy as np
import pytest
from PIL import Image
from skimage import data

from photofix.cli.entry import run


@pytest.fixture
def darker_look(tmp_path):
    """Pairs from someone who likes photos much darker than they come."""
    folder = tmp_path / "pairs"
    for name in ("astronaut", "chelsea", "coffee"):
        photo = getattr(data, name)()[::4, ::4]
        for part, pixels in (("input", photo), ("reference", (255 * (photo / 255) ** 2).astype(np.uint8))):
            (folder / part).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / part / f"{name}.png")
    return folder


def scores(capsys, *arguments):
    capsys.readouterr()
    assert run(["eval", "exposure", *map(str, arguments), "--json"]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_fine_tuning_teaches_a_look(darker_look, tmp_path, capsys):
    look = tmp_path / "look"
    assert run(["train", "exposure", str(darker_look), "--from", "shipped", "--steps", "60", "-o", str(look)]) == 0
    *photos, before = scores(capsys, darker_look)
    assert before["photos"] == len(photos) == 3
    assert before["psnr"] == pytest.approx(np.mean([photo["psnr"] for photo in photos]))
    after = scores(capsys, darker_look, "--weights", look)[-1]
    native = scores(capsys, darker_look, "--weights", look, "--native")[-1]
    assert min(after["psnr"], native["psnr"]) > before["psnr"] + 4
    assert b"site-packages" not in (look / "exposure.onnx").read_bytes()


def test_the_papers_wiring_trains_exports_and_runs_in_the_pipeline(darker_look, tmp_path, capsys):
    out = tmp_path / "paper"
    options = ["--wiring", "paper", "--steps", "2", "--batch-size", "2", "-o", str(out)]
    assert run(["train", "exposure", str(darker_look), *options]) == 0
    pipeline, native = (scores(capsys, darker_look, "--weights", out, *more)[-1] for more in ([], ["--native"]))
    assert pipeline["psnr"] == pytest.approx(native["psnr"], abs=0.5)


def test_eval_names_what_it_cannot_score_and_scores_the_rest(darker_look, capsys):
    Image.new("RGB", (10, 90)).save(darker_look / "input/coffee.png")
    Image.new("RGB", (10, 10)).save(darker_look / "input/[red]alone.png")
    assert run(["eval", "exposure", str(darker_look)]) == 1
    out, err = capsys.readouterr()
    assert "coffee.png: its shape differs" in err and "[red]alone.png" in err
    assert "mean of 2" in out


def test_training_never_replaces_weights_that_it_did_not_make(darker_look, tmp_path, capsys):
    (tmp_path / "exposure.onnx").write_bytes(b"precious")
    assert run(["train", "exposure", str(darker_look), "-o", str(tmp_path)]) == 2
    assert "holds exposure weights already" in capsys.readouterr().err
    assert (tmp_path / "exposure.onnx").read_bytes() == b"precious"
