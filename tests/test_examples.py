import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parents[1] / "examples"
SAMPLES = sorted((EXAMPLES / "photos").glob("[!.]*.jpg"))
SAMPLES = [path for path in SAMPLES if not path.stem.endswith(("_fixed", "_compare"))]  # a reader's own results


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def script(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return script


def test_strengths_brighten_the_dark_sample_step_by_step(run):
    run("strengths.py")
    paths = [EXAMPLES / "photos/dark.jpg", "dark_33.jpg", "dark_66.jpg", "dark_100.jpg"]
    assert (np.diff([np.mean(Image.open(path)) for path in paths]) > 2).all()


def test_find_casts_lists_every_sample(run):
    assert {line.split(":")[0] for line in run("find_casts.py").splitlines()} >= {path.name for path in SAMPLES}


def test_the_time_lapse_flickers_least_as_a_sequence(run):
    before, one_by_one, sequence = (float(line.split()[-1]) for line in run("time_lapse.py", "6").splitlines())
    assert sequence < min(before, one_by_one)


def test_before_after_draws_two_rows_that_differ(run):
    run("before_after.py")
    before, after = np.split(np.asarray(Image.open("before-after.jpg"), float), 2)
    assert after[:, :300].mean() > before[:, :300].mean() + 10


def test_the_samples_are_what_their_script_makes_and_have_their_terms(run):
    run("make_samples.py", ".")
    for sample in SAMPLES:
        assert np.abs(np.asarray(Image.open(sample.name), float) - Image.open(sample)).mean() < 1
        assert f"`{sample.name}`" in (EXAMPLES / "README.md").read_text()
