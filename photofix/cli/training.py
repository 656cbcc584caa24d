"""What the `train` commands share: their options, and the display of progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from photofix.cli.console import console, say
from photofix.errors import UsageError
from photofix.settings import Device
from photofix.training.pace import Pace

if TYPE_CHECKING:
    import torch
    from torch import nn

    from photofix.training.loop import Progress
    from photofix.training.task import Task

PLAIN_LINE_SECONDS = 30

OutputFolder = Annotated[
    Path,
    typer.Option(
        "--output", "-o", file_okay=False, description="Folder for the weights and the checkpoint. Run again to resume."
    ),
]


def _option(description: str, least: int | None = None) -> Any:
    return typer.Option(ge=least, description=description, rich_help_panel="The run")


@dataclass(frozen=True)
class Run:
    """The options of every `train` command, for `with_groups`. What is None is left to the recipe."""

    steps: Annotated[int | None, _option("Stop after this many steps.", least=0)] = None
    minutes: Annotated[float | None, _option("Stop after this long, if sooner.", least=0)] = None
    batch_size: Annotated[int | None, _option("Pictures a step, per process.", least=2)] = None
    learning_rate: Annotated[float | None, _option("Peak learning rate.", least=0)] = None
    seed: Annotated[int, _option("Seed of all randomness.", least=0)] = 0
    device: Annotated[Device, _option("Where to compute.")] = Device.AUTO

    @cached_property
    def place(self) -> torch.device:
        from photofix.training.loop import training_device

        return training_device(self.device)

    def adjusting[Recipe: Pace](self, recipe: Recipe) -> Recipe:
        return replace(
            recipe,
            steps=recipe.steps if self.steps is None else self.steps,
            batch_size=self.batch_size or recipe.batch_size,
            learning_rate=self.learning_rate or recipe.learning_rate,
        )

    def train(self, task: Task, recipe: Pace, checkpoint: Path) -> nn.Module:
        from photofix.training.loop import Schedule, train

        schedule = Schedule(recipe.steps, recipe.learning_rate, self.minutes, recipe.weight_decay, self.seed)
        with _progress() as report:
            return train(task, schedule, checkpoint, self.place, report)


@contextmanager
def _progress() -> Iterator[Callable[[Progress], None]]:
    """A `report` for `training.loop.train`: a bar on a terminal, plain lines elsewhere, and each validation."""
    from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}")
    with Bar(*columns, console=console(), transient=True, disable=not console().is_terminal) as bar:
        row, last_line = bar.add_task("", total=1), 0.0

        def report(progress: Progress) -> None:
            nonlocal last_line
            state = f"step {progress.step}  {progress.step / progress.seconds:.1f}/s  loss {progress.loss:.4f}"
            bar.update(row, completed=progress.share_done, description=state)
            if progress.scores or (bar.disable and progress.seconds > last_line + PLAIN_LINE_SECONDS):
                scores = "".join(f"  {name} {value:.3f}" for name, value in progress.scores.items())
                say(f"{progress.share_done:4.0%}  {state}{scores}")
                last_line = progress.seconds

        yield report


def check_output(folder: Path, name: str, checkpoint: Path) -> None:
    """Refuse to train over weights that no run in this folder could make again, such as the shipped ones."""
    if not checkpoint.exists() and any((folder / f"{name}.{suffix}").exists() for suffix in ("onnx", "safetensors")):
        raise UsageError(f"holds {name} weights already, without a checkpoint", "give another -o folder", folder)
