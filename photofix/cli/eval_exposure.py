"""`photofix eval exposure`."""

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photofix.cli.console import console, printable, say
from photofix.cli.train_exposure import References, report_leftovers
from photofix.settings import Device, Runtime, Settings, parse_wb
from photofix.training.exposure.scenes import Split, find_scenes
from photofix.weights_folder import find_weights

if TYPE_CHECKING:
    from photofix.training.exposure.evaluate import Corrector


def eval_exposure(
    data: Annotated[list[Path], typer.Argument(description="Folders of pairs; LCDP, MSEC or SICE.")],
    references: References = None,
    split: Annotated[
        Split | None, typer.Option(description="Default: test if there is one, else valid, else all.")
    ] = None,
    native: Annotated[
        bool, typer.Option("--native", description="Score the network alone at full size, as the paper does.")
    ] = False,
    wb: Annotated[str, typer.Option(description="The pipeline's white balance, as for enhance.")] = "off",
    weights: Annotated[Path | None, typer.Option(description="A folder written by `photofix train`.")] = None,
    device: Annotated[Device, typer.Option(description="Where to compute.")] = Device.AUTO,
    as_json: Annotated[bool, typer.Option("--json", description="One object a photo, then one for the mean.")] = False,
) -> None:
    """PSNR, SSIM and Lab RMSE against references, for each photo and overall.

    Example: photofix eval exposure lcdp_dataset/ --native --weights runs/paper
    """
    settings, runtime = Settings(wb=parse_wb(wb)), Runtime(device=device, weights=weights)
    found = find_scenes(data, references)

    from photofix.training.exposure.evaluate import pairs_to_score, score_pairs

    report_leftovers(found)
    pairs = pairs_to_score(found.scenes, split)
    rows: dict[str, dict[str, float]] = {}
    columns = defaultdict(list)
    failed = False
    for score in score_pairs(pairs, _network(runtime) if native else _pipeline(settings, runtime)):
        if score.error is not None:
            say(f"error: {score.error}")
            failed = True
            continue
        rows[str(score.input)] = score.measures
        for name, value in score.measures.items():
            columns[name].append(value)
        if as_json:
            typer.echo(json.dumps({"input": str(score.input)} | score.measures))
    mean = {name: sum(values) / len(values) for name, values in columns.items()}
    if as_json:
        typer.echo(json.dumps({"input": None, "photos": len(rows)} | mean))
    elif rows:
        _print_table(rows | {f"mean of {len(rows)}": mean})
    raise typer.Exit(int(failed))


def _pipeline(settings: Settings, runtime: Runtime) -> Corrector:
    from photofix.backends import Networks
    from photofix.pipeline import decide, render
    from photofix.training.exposure.pictures import as_srgb

    networks = Networks(runtime)
    return lambda photo: as_srgb(render(photo, decide(photo, settings, networks), runtime))


def _network(runtime: Runtime) -> Corrector:
    from photofix.networks.store import load_network
    from photofix.training.exposure.evaluate import native_corrector
    from photofix.training.loop import training_device

    network = load_network(find_weights("exposure", ".safetensors", runtime.weights))
    return native_corrector(network, training_device(runtime.device))


def _print_table(rows: dict[str, dict[str, float]]) -> None:
    from rich.table import Column, Table

    numbers = (Column(title, justify="right") for title in ("PSNR, dB", "SSIM", "Lab RMSE"))
    table = Table(Column("Photo", overflow="fold"), *numbers, box=None)
    for name, row in rows.items():
        table.add_row(printable(name), f"{row['psnr']:.2f}", f"{row['ssim']:.3f}", f"{row['lab_rmse']:.2f}")
    console(stderr=False).print(table)
