"""Write docs/options.md from the commands' own help. A test fails when the page is stale."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from photofix.cli.app import build_app

PAGE = Path(__file__).with_name("options.md")
SHARING = ("enhance", "batch", "wb")

INTRODUCTION = """# Options

Made from `photofix --help` by `python docs/make_options.py`. See [usage](usage.md) and [batch](batch.md) for more.

`photofix --version` shows the version. `photofix --install-completion` sets up completion for the current shell, and
`--show-completion` prints the script instead.
"""


def commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def rows(command: Any) -> list[str]:
    context = typer.Context(command)
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    cells = ((f"`{_usage(usage)}`", " ".join(meaning.replace("\\[", "[").split())) for usage, meaning in records)
    return ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells]


def _usage(text: str) -> str:
    """An argument is shown without its Python type."""
    return text.strip() if text.startswith("-") else text.split()[0]


def section(title: str, text: str, table: list[str]) -> str:
    return "\n".join([f"## {title}", "", text, "", "| Option | Meaning |", "| --- | --- |", *table, ""])


def page() -> str:
    found = dict(commands(typer.main.get_command(build_app())))
    shared = [row for row in rows(found[SHARING[0]]) if all(row in rows(found[name]) for name in SHARING)]
    sections = [section("Shared options", "`enhance`, `batch` and `wb` all take these.", shared)]
    for name, command in found.items():
        own = [row for row in rows(command) if name not in SHARING or row not in shared]
        sections.append(section(f"`photofix {name}`", command.help.split("\n\n")[0], own))
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
