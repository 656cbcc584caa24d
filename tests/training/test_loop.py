import subprocess
import sys

import pytest
import safetensors.torch
import torch

from photofix.errors import PhotofixError
from photofix.training.loop import Schedule, train
from photofix.training.task import Task

CPU = torch.device("cpu")


class Doubling(Task):
    recipe = "learn to double"

    def __init__(self, die_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.network, self.die_at = torch.nn.Linear(1, 1), die_at

    def forward(self, step):
        if step == self.die_at:
            raise KeyboardInterrupt
        x = torch.randn(8, 1)
        return (self.network(x) - 2 * x).square().mean()

    def validate(self, network):
        return {"slope": float(network.weight)}


def run(task, checkpoint, schedule=Schedule(100, 0.2)):  # noqa: B008
    reports = []
    return train(task, schedule, checkpoint, CPU, reports.append), reports


def test_learns_and_validates_on_the_way(tmp_path):
    _, reports = run(Doubling(), tmp_path / "checkpoint")
    validated = [report for report in reports if report.scores]
    assert [report.step for report in validated] == [20, 40, 60, 80, 100]
    assert validated[-1].scores["slope"] == pytest.approx(2, abs=0.05)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    unbroken, _ = run(Doubling(), tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        run(Doubling(die_at=47), tmp_path / "broken")
    resumed, reports = run(Doubling(), tmp_path / "broken")
    assert reports[0].step > 40
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_the_seed_matters(tmp_path):
    first, second = (run(Doubling(), tmp_path / str(seed), Schedule(5, 0.2, seed=seed))[0] for seed in (0, 1))
    assert first.weight != second.weight


def test_the_budget_that_runs_out_first_counts():
    schedule = Schedule(1000, 0.1, minutes=2)
    assert schedule.share_done(100, 60) == 0.5
    assert schedule.share_done(900, 60) == 0.9
    assert schedule.share_done(1, 500) == 1


def test_a_foreign_or_damaged_checkpoint_is_refused_and_kept(tmp_path):
    run(Doubling(), checkpoint := tmp_path / "checkpoint", Schedule(5, 0.2))
    other = Doubling()
    other.recipe = "something else"
    with pytest.raises(PhotofixError, match="other data or settings"):
        run(other, checkpoint)
    checkpoint.write_bytes(b"half a file")
    with pytest.raises(PhotofixError, match="damaged checkpoint"):
        run(Doubling(), checkpoint)
    assert checkpoint.read_bytes() == b"half a file"


def test_divergence_stops_the_run(tmp_path):
    task = Doubling()
    task.network.weight.data.fill_(float("nan"))
    with pytest.raises(PhotofixError, match="diverged"):
        run(task, tmp_path / "checkpoint")
    assert not (tmp_path / "checkpoint").exists()


def test_two_processes_under_torchrun_share_one_network(tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    subprocess.run([*launcher, "--nproc-per-node", "2", __file__, tmp_path], check=True, timeout=300)
    first, second = (safetensors.torch.load_file(tmp_path / f"rank{rank}") for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    alone, _ = run(Doubling(), tmp_path / "alone")
    assert first["weight"] != alone.weight  # the second process drew batches of its own
    assert float(first["weight"]) == pytest.approx(2, abs=0.05)


if __name__ == "__main__":
    import os
    from pathlib import Path

    network, _ = run(Doubling(), Path(sys.argv[1], "checkpoint"))
    safetensors.torch.save_file(network.state_dict(), Path(sys.argv[1], f"rank{os.environ['RANK']}"))
