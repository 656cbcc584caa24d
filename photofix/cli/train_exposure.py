"""`photofix train exposure`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from photofix.cli import training
from photofix.cli.console import say
from photofix.cli.groups import with_groups
from photofix.errors import UsageError
from photofix.training.exposure.presets import FINE_TUNING, RECIPES, Preset, Wiring
from photofix.training.exposure.scenes import Found, find_scenes
from photofix.weights_folder import SHIPPED, find_weights

LEFTOVERS_NAMED = 10

Data = Annotated[
    list[Path], typer.Argument(description="Folders of good photos, brackets or pairs; LCDP, MSEC or SICE.")
]
References = Annotated[Path | None, typer.Option(description="DATA holds inputs, and this folder their references.")]


def report_leftovers(found: Found) -> None:
    for path in found.leftovers[:LEFTOVERS_NAMED]:
        say(f"left out: {path}: nothing of its name to pair it with")
    if len(found.leftovers) > LEFTOVERS_NAMED:
        say(f"left out: {len(found.leftovers) - LEFTOVERS_NAMED} more without a partner")


@with_groups(run=training.Run)
def train_exposure(
    data: Data,
    output: training.OutputFolder,
    references: References = None,
    validate_on: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", description="A folder to validate on. May be repeated.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="shipped|DIR", description="Fine-tune these weights.")
    ] = None,
    preset: Annotated[Preset, typer.Option(description="Our recipe, or the paper's.")] = Preset.PHOTOFIX,
    wiring: Annotated[Wiring | None, typer.Option(description="Another network than the preset's.")] = None,
    people: Annotated[
        Path | None, typer.Option(metavar="DIR", description="Find people as `train people` taught, not as shipped.")
    ] = None,
    *,
    run: training.Run,
) -> None:
    """Train the exposure network, or teach the shipped one your look.

    Example: photofix train exposure before/ --references after/ --from shipped -o my-look
    """
    if start is not None and (wiring or people):
        raise UsageError("--from brings its own network", "leave out --wiring and --people")
    recipe = FINE_TUNING if start is not None and preset is Preset.PHOTOFIX else RECIPES[preset]
    recipe = run.adjusting(replace(recipe, wiring=wiring or recipe.wiring))
    start_folder = SHIPPED if start == "shipped" else Path(start or "")
    weights = None if start is None else find_weights("exposure", ".safetensors", start_folder)
    finder = find_weights("people", ".safetensors", people) if people else find_weights("exposure", ".safetensors")
    checkpoint = output / "exposure.checkpoint"
    training.check_output(output, "exposure", checkpoint)
    found, validation = find_scenes(data, references), find_scenes(validate_on or [])

    import torch

    from photofix.training.export import export
    from photofix.training.exposure.task import ExposureTask, divide, load_sight, starting_network
    from photofix.training.loop import process_rank

    place = run.place
    scenes = divide(found.scenes, validation.scenes)
    leads = process_rank() == 0
    if leads:
        report_leftovers(found)
        report_leftovers(validation)
        kinds = ", ".join(f"{kind.name.lower()} {n}" for kind, n in Counter(s.kind for s in scenes[0]).items())
        say(f"Scenes to train on: {kinds}. To validate on: {len(scenes[1])}. Device: {place}.")

    torch.manual_seed(run.seed)
    sight = load_sight(finder)
    task = ExposureTask(starting_network(recipe.wiring, weights, sight), sight, recipe, scenes, place, say)
    network = run.train(task, recipe, checkpoint)
    if leads:
        difference = export(network, "exposure", output, [task.example()])
        say(f"Use with --weights {output} (ONNX and torch agree to {difference:.0e}).")
