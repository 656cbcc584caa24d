"""Print what became of each input, and end with the exit code that they add up to."""

import json
import sys
from collections.abc import Callable, Generator
from contextlib import closing

import typer

from photofix.batch.outcome import Outcome, Status
from photofix.cli.console import say

FAILED = 1


def print_outcomes(outcomes: Generator[Outcome], show: Callable[[Outcome], None], *, as_json: bool) -> int:
    """Prints JSON and notes, leaves the rest to `show`, and returns the exit code."""
    code = 0
    with closing(outcomes):
        for outcome in outcomes:
            if as_json:
                typer.echo(_as_json(outcome), file=sys.stdout)
            show(outcome)
            if outcome.status == Status.FAILED:
                code = FAILED
            elif outcome.status == Status.DONE:
                for note in outcome.details.get("notes", ()):
                    say(f"note: {outcome.input}: {note}")
    return code


def show_outcome(outcome: Outcome) -> None:
    if outcome.status == Status.FAILED:
        say(f"error: {outcome.error}")
    elif outcome.status == Status.DONE and outcome.output:
        say(f"{outcome.input} -> {outcome.output}")


def _as_json(outcome: Outcome) -> str:
    line = {name: getattr(outcome, name) for name in ("input", "output", "status", "error", "reason")}
    return json.dumps(line | {"illuminant": None} | outcome.details)
