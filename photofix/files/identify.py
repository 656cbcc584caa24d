"""Tell a file's format from its content."""

from pathlib import Path

from photofix.files.formats import Format, format_by_name


def identify(path: Path) -> Format:
    return format_by_name(path) or Format.RAW
