"""The terminal: results go to stdout, everything else to stderr."""

import re
import sys
from functools import cache
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.console import Console

# Control characters, and the surrogates that stand for undecodable bytes in a file name.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: object) -> str:
    """`text` on one line, so that a file name can neither break a line nor drive the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(message: object) -> None:
    """One line on stderr, without the cost of importing Rich."""
    typer.echo(printable(message), file=sys.stderr)  # looked up late: a progress bar redirects it


@cache
def console(*, stderr: bool = True) -> Console:
    """The shared Rich console for progress (stderr) or tables (stdout). Strings are text to it, never markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
