"""`photofix batch`."""

import logging
import sys
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from photofix.batch.outcome import Outcome, Reason, Status
from photofix.batch.pool import Capacity
from photofix.batch.request import Request
from photofix.batch.series import Series
from photofix.batch.walk import Tree, find_photos
from photofix.cli import options
from photofix.cli.console import printable, say
from photofix.cli.groups import with_groups
from photofix.cli.options import COMPUTING, option
from photofix.cli.outcomes import print_outcomes, show_outcome
from photofix.cli.progress import show_progress
from photofix.errors import PhotofixError
from photofix.settings import Output, Runtime, Settings

EXAMPLES = options.examples(
    "batch wedding --report",
    "batch wedding -o proofs --format jpg --dry-run",
    "batch time-lapse --sequence",
)


def _capacity(
    jobs: Annotated[int | None, option(COMPUTING, "--jobs", "N", "Photos at once. Default: one a core.")] = None,
    memory: Annotated[
        float | None, option(COMPUTING, "--memory", "GB", "Memory to stay within. Default: half the machine's.")
    ] = None,
    scheduler: Annotated[str | None, option(COMPUTING, "--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
) -> Capacity:
    return Capacity(jobs, memory, scheduler)


@with_groups(
    settings=options.correction,
    series=options.series,
    output=options.writing,
    runtime=options.computing,
    capacity=_capacity,
)
def batch(
    *,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", description="Searched with all the folders below it.")],
    destination: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="DIR", description="Default: FOLDER_fixed beside the folder."),
    ] = None,
    report: Annotated[
        bool, typer.Option("--report", description="Write a web page with before-and-after sliders.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", description="Show the plan and write nothing.")] = False,
    as_json: options.AsJson = False,
    settings: Settings,
    series: Series,
    output: Output,
    runtime: Runtime,
    capacity: Capacity,
) -> None:
    """Fix a whole folder. Run it again to resume, or to redo what has changed."""
    from photofix.batch.folder import fix_folder
    from photofix.batch.report import REPORT_NAME

    request = Request(settings, output, runtime, series, capacity)
    if capacity.scheduler:
        logging.disable(logging.ERROR)  # Dask logs pages of tracebacks for what we report in one line
    tree = find_photos(folder, destination)
    _say_what_is_passed_over(tree)
    summary = _Summary(list_plan=dry_run and not as_json)
    outcomes = fix_folder(tree, request, dry_run=dry_run, report=report, progress=show_progress)
    try:
        code = print_outcomes(outcomes, summary.add, as_json=as_json)
    except KeyboardInterrupt:
        summary.show("; stopped, and the same command goes on from here")
        raise
    except PhotofixError:
        summary.show_failures()
        raise
    summary.show("" if dry_run else f" -> {tree.output}")
    if report and not dry_run:
        say(f"report: {Path(tree.output, REPORT_NAME)}")
    raise typer.Exit(code)


def _say_what_is_passed_over(tree: Tree) -> None:
    for earlier in tree.earlier_outputs:
        say(f"passing over {Path(tree.folder, earlier)}: it is the output of an earlier batch")
    if tree.others:
        kinds = ", ".join(f"{count} {suffix or 'without extension'}" for suffix, count in tree.others.most_common())
        say(f"passing over other files: {kinds}")


class _Summary:
    def __init__(self, *, list_plan: bool) -> None:
        self._list_plan = list_plan
        self._tally: Counter[str] = Counter()
        self._failures: list[Outcome] = []
        self._start = time.monotonic()

    def add(self, outcome: Outcome) -> None:
        self._tally["to do" if outcome.reason == Reason.DRY_RUN else outcome.reason or outcome.status] += 1
        if outcome.status == Status.FAILED:
            self._failures.append(outcome)
        elif self._list_plan:
            state = "" if outcome.reason == Reason.DRY_RUN else f" ({outcome.reason})"
            typer.echo(printable(f"{outcome.input} -> {outcome.output}{state}"), file=sys.stdout)

    def show_failures(self) -> None:
        for failure in sorted(self._failures, key=lambda failure: failure.input):
            show_outcome(failure)

    def show(self, ending: str) -> None:
        self.show_failures()
        counts = ", ".join(f"{count} {word}" for word, count in sorted(self._tally.items())) or "0 done"
        say(f"{counts} ({timedelta(seconds=round(time.monotonic() - self._start))}){ending}")
