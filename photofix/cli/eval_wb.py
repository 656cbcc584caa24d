"""`photofix eval wb`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photofix.cli.console import console, printable
from photofix.cli.train_wb import PART, BlackLevel, Data
from photofix.errors import UsageError
from photofix.settings import Runtime

if TYPE_CHECKING:
    from photofix.training.wb.evaluate import Method, Row


def eval_wb(
    data: Data,
    only: Annotated[list[str] | None, typer.Option(metavar=PART, description="Score only this. Repeatable.")] = None,
    weights: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", description="Other weights. Repeated, the nth scores fold n.")
    ] = None,
    brightness: Annotated[
        bool, typer.Option("--brightness", description="Also score under changed brightness.")
    ] = False,
    black_level: BlackLevel = 0,
    as_json: Annotated[bool, typer.Option("--json", description="One JSON object a row.")] = False,
) -> None:
    """Angular error of the RAW white-balance network, beside grey world and shades of grey.

    Only pictures that the weights were not trained on give a fair score.

    Example: photofix eval wb gehler-shi/ --only gehler_shi:1 --brightness
    """
    from photofix.training.wb.data import read_data
    from photofix.training.wb.evaluate import score
    from photofix.training.wb.scenes import split

    scenes = read_data(data, black_level).scenes
    if only:
        scenes = split(scenes, only)[1]
    folders = weights or []
    if len(folders) > 1 and not {scene.fold for scene in scenes} <= set(range(1, len(folders) + 1)):
        raise UsageError(f"some pictures are not in folds 1 to {len(folders)}", "give --weights once for each fold")
    rows = score(_network(folders), scenes, brightness)
    if not as_json:
        _print_table(rows)
        return
    for row in rows:
        fields = asdict(row)
        typer.echo(json.dumps(fields | fields.pop("errors")))


def _network(folders: list[Path]) -> Method:
    import numpy as np

    from photofix.backends import Networks
    from photofix.files.photo import Sensor
    from photofix.pipeline.balance_estimate import estimate_raw
    from photofix.training.wb.scenes import Scene

    by_fold = [Networks(Runtime(weights=folder)) for folder in folders] or [Networks()]

    def estimate(scene: Scene) -> np.ndarray:
        assert scene.xyz_to_camera is not None
        networks = by_fold[scene.fold - 1 if len(by_fold) > 1 else 0]
        illuminant = estimate_raw(scene.linear, Sensor(scene.xyz_to_camera), networks).illuminant
        return np.ones(3) if illuminant is None else illuminant

    return estimate


def _print_table(rows: list[Row]) -> None:
    from rich import box
    from rich.table import Column, Table

    figures = (
        Column(name, justify="right") for name in ("N", "Mean", "Median", "Tri-\nmean", "Best\n25%", "Worst\n25%")
    )
    part = Column("Pictures", overflow="fold")
    table = Table(part, "Method", *figures, box=box.SIMPLE_HEAD, caption="Angular error in degrees", pad_edge=False)
    previous = ""
    for row in rows:
        title = printable(row.collection) + (f":{row.fold}" if row.fold else "") + (", changed" if row.changed else "")
        errors = (f"{degrees:.2f}" for degrees in astuple(row.errors))
        table.add_row("" if title == previous else title, row.method, str(row.count), *errors)
        previous = title
    console(stderr=False).print(table)
