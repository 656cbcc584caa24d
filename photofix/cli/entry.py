"""The one place where errors become messages and exit codes."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import typer

from photofix.cli.app import HELP_OPTIONS, PHOTO_COMMANDS, build_app
from photofix.cli.console import say
from photofix.cli.outcomes import FAILED
from photofix.errors import PhotofixError, UsageError
from photofix.extras import EXTRA_OF_MODULE, missing_extra

WRONG_USAGE = 2


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit code. PHOTOFIX_TRACEBACK=1 lets errors through, for debugging."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        app = build_app(arguments[0] if arguments else "")
        return app(arguments, prog_name="photofix", standalone_mode=False) or 0
    except typer.TyperException as error:
        if message := error.format_message():  # empty when the help has been shown in its place
            context = getattr(error, "ctx", None)
            say(f"error: {message} (see `{context.command_path if context else 'photofix'} --help`)")
        return error.exit_code
    except (PhotofixError, OSError, ModuleNotFoundError) as error:
        if os.environ.get("PHOTOFIX_TRACEBACK"):
            raise
        say(f"error: {_explain(error, arguments)}")
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED


def _explain(error: Exception, arguments: Sequence[str]) -> Exception:
    if isinstance(error, ModuleNotFoundError) and (extra := EXTRA_OF_MODULE.get((error.name or "").split(".")[0])):
        return missing_extra("this command", _extra_of_command(arguments) or extra)
    if isinstance(error, OSError) and error.strerror:
        return PhotofixError(error.strerror.lower(), path=error.filename)
    return error


def _extra_of_command(arguments: Sequence[str]) -> str | None:
    """The extra that brings all that a command needs, whichever module it missed first."""
    if list(arguments[:2]) == ["train", "people"]:
        return "people"
    return "train" if arguments[0] in ("train", "eval") else None


def main() -> None:
    """The console script."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr does, for names that its encoding lacks
    if len(sys.argv) > 1 and sys.argv[1] not in PHOTO_COMMANDS and sys.argv[-1] not in HELP_OPTIONS:
        sys.exit(run())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl-C
    # One photo, or the help, takes so little time that starting and stopping the interpreter is a large part of it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny, and idle BLAS threads spin
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    code = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):  # a closed pipe, or no stream at all
            stream.flush()
    os._exit(code)  # every file is closed and every worker has ended
