"""Progress on stderr: a bar on a terminal, a plain line now and then anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta

from photofix.batch.crew import Advance
from photofix.cli.console import console, say

PLAIN_LINE_SECONDS = 10


def show_progress(label: str, total: int) -> AbstractContextManager[Advance]:
    """A `batch.crew.Progress`."""
    return _bar(label, total) if sys.stderr.isatty() and console().is_interactive else _lines(label, total)


@contextmanager
def _bar(label: str, total: int) -> Iterator[Advance]:
    from rich.progress import BarColumn, Progress

    count = _Count(total)
    # Redirected text is printed above the bar, on stderr: right for a terminal, wrong for a pipe.
    columns = (label, BarColumn(), "{task.description}")
    with Progress(*columns, console=console(), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        row = bar.add_task(f"0/{total}", total=total)
        yield lambda failed: bar.update(row, advance=1, description=count.advance(failed))


@contextmanager
def _lines(label: str, total: int) -> Iterator[Advance]:
    count, last_line = _Count(total), time.monotonic()

    def advance(failed: bool) -> None:
        nonlocal last_line
        state = count.advance(failed)
        if time.monotonic() > last_line + PLAIN_LINE_SECONDS:
            say(f"{label}: {state}")
            last_line = time.monotonic()

    yield advance


class _Count:
    def __init__(self, total: int) -> None:
        self._done, self._failed, self._total, self._start = 0, 0, total, time.monotonic()

    def advance(self, failed: bool) -> str:
        self._done += 1
        self._failed += failed
        rate = self._done / max(time.monotonic() - self._start, 1e-3)
        left = timedelta(seconds=round((self._total - self._done) / rate))
        failures = f", {self._failed} failed" if self._failed else ""
        return f"{self._done}/{self._total}{failures}, {rate:.1f} photos/s, {left} left"
