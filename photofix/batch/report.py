"""A static page of before-and-after sliders, which works offline and stays quick at thousands of photos."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from photofix.batch.crew import Crew
from photofix.batch.outcome import Outcome, Reason, Status
from photofix.batch.record import source_stamp
from photofix.batch.tasks import Compare
from photofix.batch.walk import STATE_FOLDER, Tree
from photofix.errors import PhotofixError
from photofix.files.atomic import atomic_write
from photofix.settings import Backend, Device, Output

REPORT_NAME = "photofix-report.html"

_PREVIEWS = f"{STATE_FOLDER}/previews"
_PREVIEW_SIDE, _PREVIEW_QUALITY = 720, 80
_MARK = b'<meta name="generator" content="photofix">'


def write_report(outcomes: Sequence[Outcome], tree: Tree, limits: Output, crew: Crew, staging: Path) -> None:
    page = Path(tree.output, REPORT_NAME)
    if page.exists() and _MARK not in page.read_bytes() and not limits.overwrite:
        raise PhotofixError("exists already, and no batch wrote it", "move it away, or pass --overwrite", page)
    shown = [outcome for outcome in outcomes if outcome.status != Status.FAILED]
    shown.sort(key=lambda outcome: (-outcome.details["change"], outcome.input))
    previews = _make_previews(shown, Path(tree.output, _PREVIEWS), limits, crew, staging)
    data = {
        "folder": Path(tree.folder).resolve().name,
        "photos": [_card(outcome, tree, previews.get(outcome.input)) for outcome in shown],
        "failures": sorted(_failure(outcome, tree) for outcome in outcomes if outcome.status == Status.FAILED),
    }
    template = files("photofix.batch").joinpath("report.html").read_text("utf-8")
    inert = json.dumps(data).replace("<", r"\u003c")  # or a file name could end the script element
    with atomic_write(staging / REPORT_NAME) as file:  # where a kill leaves nothing that the next run would miss
        file.write(template.replace("{{data}}", inert).encode())
    (staging / REPORT_NAME).replace(page)


def _failure(outcome: Outcome, tree: Tree) -> str:
    """Without the folder's own path, as the page may be passed on."""
    return os.path.relpath(outcome.input, tree.folder) + (outcome.error or "").removeprefix(outcome.input)


def _card(outcome: Outcome, tree: Tree, preview: str | None) -> dict[str, Any]:
    assert outcome.output
    details = outcome.details
    edited = ["edited since photofix wrote it"] if outcome.reason == Reason.EDITED else []
    return {key: details[key] for key in ("change", "illuminant", "kelvin", "tint", "swatch", "raw")} | {
        "name": os.path.relpath(outcome.input, tree.folder),
        "link": "./" + quote(os.fsencode(Path(outcome.output).relative_to(tree.output).as_posix())),
        "preview": preview and f"{_PREVIEWS}/{preview}",
        "notes": details["notes"] + edited,
    }


def _make_previews(shown: list[Outcome], folder: Path, limits: Output, crew: Crew, staging: Path) -> dict[str, str]:
    """Each input's preview in `folder`. Those of an earlier report are kept while both their files are unchanged."""
    folder.mkdir(exist_ok=True)
    names = {outcome.input: name for outcome in shown if (name := _preview_name(outcome))}
    held = {path.name for path in folder.iterdir()}
    for stale in held - set(names.values()):
        (folder / stale).unlink()
    missing = [outcome for outcome in shown if outcome.input in names and names[outcome.input] not in held]

    def task(outcome: Outcome) -> Compare:
        before, after = Path(outcome.input).absolute(), Path(outcome.output or "").absolute()
        target = staging / names[outcome.input]
        return Compare(before, after, target, replace(limits, overwrite=True), _PREVIEW_SIDE, _PREVIEW_QUALITY)

    on_cpu = replace(crew, runtime=replace(crew.runtime, device=Device.CPU, backend=Backend.AUTO))
    tasks = ((outcome.input, task(outcome)) for outcome in missing)
    with on_cpu.run("Making previews", tasks, len(missing)) as results:
        for input, problem in results:
            if problem:
                del names[input]
            else:
                (staging / names[input]).replace(folder / names[input])
    return names


def _preview_name(outcome: Outcome) -> str | None:
    paths = Path(outcome.input), Path(outcome.output or "")
    try:
        stamps = [(path.stat().st_ino, source_stamp(path.stat())) for path in paths]
    except OSError:
        return None  # moved away while the job ran
    return hashlib.sha256(repr((paths[1].name, stamps)).encode()).hexdigest()[:20] + ".jpg"
