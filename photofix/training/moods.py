"""Which good photos are dark, bright or warm on purpose."""

import csv
from pathlib import Path


def moody_photos(folder: Path) -> set[Path]:
    """The photos whose row in the folder's `index.csv`, if it has one, gives their `file` a `mood`."""
    index = folder / "index.csv"
    if not index.is_file():
        return set()
    with index.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return {folder / row["file"] for row in csv.DictReader(file) if row.get("mood") and row.get("file")}
