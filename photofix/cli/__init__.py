"""The `photofix` command: parse, call the library, print. Heavy modules are imported inside the commands."""

from photofix.cli.entry import main

__all__ = ["main"]
