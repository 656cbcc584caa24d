"""`photofix train wb`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from photofix.cli import training
from photofix.cli.console import say
from photofix.cli.groups import with_groups
from photofix.errors import UsageError
from photofix.training.wb.presets import RECIPES, Architecture, Features, Kind
from photofix.weights_folder import SHIPPED, find_weights

FINE_TUNING_SHARE = 0.1  # of the steps and of the learning rate
_BRE = "Brightness robustness (RAW)"

Data = Annotated[
    list[Path], typer.Argument(description="Gehler-Shi, Cube+, NUS-8, or pictures with a CSV of illuminants.")
]
BlackLevel = Annotated[int, typer.Option(ge=0, description="Subtract this from 16-bit pictures that a CSV lists.")]
PART = "SET[:FOLD|/NAME]"


@with_groups(run=training.Run)
def train_wb(
    data: Data,
    output: training.OutputFolder,
    kind: Annotated[
        Kind, typer.Option("--for", description="For rendered photos, add good photos to DATA.")
    ] = Kind.RAW,
    network: Annotated[Architecture | None, typer.Option(description="One stage, or the cascade of three.")] = None,
    backbone: Annotated[Features | None, typer.Option(description="Pretrained MobileNetV3 features.")] = None,
    histograms: Annotated[
        bool | None,
        typer.Option("--histograms/--no-histograms", description="RAW: a scorer of histograms beside the network."),
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="shipped|DIR", description="Fine-tune these weights.")
    ] = None,
    freeze_norms: Annotated[
        bool, typer.Option("--freeze-norms", description="With --from: keep its batch norms.")
    ] = False,
    same_cameras: Annotated[
        bool, typer.Option("--same-cameras", description="RAW: vary the colours less, as for DATA's own cameras.")
    ] = False,
    hold_out: Annotated[
        list[str] | None, typer.Option(metavar=PART, description="Keep out of training. Repeatable.")
    ] = None,
    favour: Annotated[
        list[str] | None, typer.Option(metavar=PART, description="RAW: fill half of each batch from this. Repeatable.")
    ] = None,
    black_level: BlackLevel = 0,
    bre: Annotated[
        bool, typer.Option("--bre", description="Train against brightness curves.", rich_help_panel=_BRE)
    ] = False,
    random_curves: Annotated[
        bool, typer.Option("--random-curves", description="BRE, but not adversarial.", rich_help_panel=_BRE)
    ] = False,
    no_contrastive: Annotated[
        bool, typer.Option("--no-contrastive", description="BRE without the contrastive loss.", rich_help_panel=_BRE)
    ] = False,
    fixed_step: Annotated[
        float | None, typer.Option(ge=0.001, le=1, description="BRE without the adaptive step.", rich_help_panel=_BRE)
    ] = None,
    *,
    run: training.Run,
) -> None:
    """Train a white-balance network, for RAW files or for rendered photos.

    Example: photofix train wb gehler-shi/ nus/ --hold-out gehler_shi:1 --network c4 --bre -o runs/c4
    """
    bre = bre or random_curves or no_contrastive or fixed_step is not None
    if bre and kind is Kind.RENDERED:
        raise UsageError("BRE is for linear data", "leave it out, or train --for raw")
    if (histograms or same_cameras or favour) and kind is Kind.RENDERED:
        raise UsageError("--histograms, --same-cameras and --favour are for linear data", "leave them out")
    if start is not None and backbone is not None:
        raise UsageError("--from brings its own backbone", "leave out --backbone")
    if freeze_norms and start is None:
        raise UsageError("a new network has no statistics to keep", "give --from, or leave out --freeze-norms")
    recipe, share = RECIPES[kind], 1 if start is None else FINE_TUNING_SHARE
    recipe = replace(
        recipe,
        architecture=network or recipe.architecture,
        features=backbone or recipe.features,
        steps=round(recipe.steps * share),
        learning_rate=recipe.learning_rate * share,
    )
    recipe = run.adjusting(recipe)
    name = f"wb_{kind}"
    weights = (
        None if start is None else find_weights(name, ".safetensors", SHIPPED if start == "shipped" else Path(start))
    )
    checkpoint = output / f"{name}.checkpoint"
    training.check_output(output, name, checkpoint)

    import torch

    from photofix.training.export import export
    from photofix.training.loop import process_rank
    from photofix.training.wb.bre import BREConfig
    from photofix.training.wb.data import read_data
    from photofix.training.wb.prepare import example_input, make_task, new_network, set_histograms, stored_network

    place, leads = run.place, process_rank() == 0
    found = read_data(data, black_level, good_photos=kind is Kind.RENDERED)
    torch.manual_seed(run.seed)
    estimator = new_network(kind, recipe) if weights is None else stored_network(weights, network)
    if histograms is not None:
        set_histograms(estimator, histograms)
    attack = BREConfig(not random_curves, not no_contrastive, fixed_step) if bre else None
    task = make_task(estimator, found, hold_out or [], attack, recipe.batch_size, place, favour or [])
    task.frozen_norms, task.same_cameras = freeze_norms, same_cameras
    task.recipe += f"; frozen norms {freeze_norms}, same cameras {same_cameras}"
    if leads:
        say(f"Read {len(found.scenes)} pictures with illuminants and {len(found.photos)} good photos. Device: {place}.")

    trained = run.train(task, recipe, checkpoint)
    if leads:
        difference = export(trained, name, output, [example_input(estimator)])
        say(f"Use with --weights {output} (ONNX and torch agree to {difference:.0e}).")
