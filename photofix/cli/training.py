"""What the `train` commands share: their options, and the display of progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photofix.cli.console import console, say
from photofix.errors import UsageError
from photofix.settings import Device

if TYPE_CHECKING:
    from photofix.training.loop import Progress

PLAIN_LINE_SECONDS = 30
_RUN = "The run"

OutputFolder = Annotated[
    Path,
    typer.Option(
        "--output", "-o", file_okay=False, help="Folder for the weights and the checkpoint. Run again to resume."
    ),
]
Steps = Annotated[int | None, typer.Option(min=0, help="Stop after this many steps.", rich_help_panel=_RUN)]
Minutes = Annotated[float | None, typer.Option(min=0, help="Stop after this long, if sooner.", rich_help_panel=_RUN)]
BatchSize = Annotated[int | None, typer.Option(min=2, help="Pictures a step, per process.", rich_help_panel=_RUN)]
LearningRate = Annotated[float | None, typer.Option(min=0, help="Peak learning rate.", rich_help_panel=_RUN)]
Seed = Annotated[int, typer.Option(min=0, help="Seed of all randomness.", rich_help_panel=_RUN)]
TrainingDevice = Annotated[Device, typer.Option("--device", help="Where to compute.", rich_help_panel=_RUN)]


@contextmanager
def training_progress() -> Iterator[Callable[["Progress"], None]]:
    """A `report` for `training.loop.train`: a bar on a terminal, plain lines elsewhere, and each validation."""
    from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}")
    with Bar(*columns, console=console(), transient=True, disable=not console().is_terminal) as bar:
        row, last_line = bar.add_task("", total=1), 0.0

        def report(progress: "Progress") -> None:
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
