"""`photofix train people`."""

from pathlib import Path
from typing import Annotated

import typer

from photofix.cli import training
from photofix.cli.console import say
from photofix.cli.groups import with_groups
from photofix.training.exposure.scenes import Kind, find_scenes
from photofix.training.pace import Pace

PACE = Pace(steps=700, batch_size=16, learning_rate=6e-3, weight_decay=0.05)


@with_groups(run=training.Run)
def train_people(
    data: Annotated[list[Path], typer.Argument(description="Folders of good photos, some of them of people.")],
    output: training.OutputFolder,
    *,
    run: training.Run,
) -> None:
    """Train the part of the exposure network that finds people and faces.

    Example: photofix train people good-photos/ -o people
    """
    checkpoint = output / "people.checkpoint"
    training.check_output(output, "people", checkpoint)
    photos = [scene for scene in find_scenes(data).scenes if scene.kind is Kind.GOOD]

    import torch

    from photofix.files.atomic import atomic_write
    from photofix.networks.store import serialise_network
    from photofix.training.exposure.task import divide
    from photofix.training.loop import process_rank
    from photofix.training.people.task import PeopleTask

    place, scenes = run.place, divide(photos, [])
    say(f"Labelling {len(photos)} photos, at about four a second on one core.")
    torch.manual_seed(run.seed)
    pace = run.adjusting(PACE)
    task = PeopleTask(scenes, pace.batch_size, place, say)
    network = run.train(task, pace, checkpoint)
    if process_rank() == 0:
        with atomic_write(output / "people.safetensors", overwrite=True) as file:
            file.write(serialise_network(network))
        say(f"Use with `photofix train exposure --people {output}`.")
