"""A table of illuminants, as a spreadsheet saves it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photofix.errors import PhotofixError

_HEADINGS = {
    "name": ("file", "filename", "image", "id", "name", "photo", "picture", "path"),
    "r": ("r", "red", "meanr"),
    "g": ("g", "green", "meang"),
    "b": ("b", "blue", "meanb"),
    "camera": ("camera",),
    "fold": ("fold",),
    "group": ("scenegroup", "group", "scene"),
}
_NEEDED = {"name", "r", "g", "b"}
_WIDEST_RATIO = 50  # between a light's channels; beyond it a thousands separator was taken for a decimal point


@dataclass(frozen=True)
class Label:
    line: int
    name: str
    illuminant: np.ndarray
    camera: str
    fold: int
    group: str


def read_labels(path: Path) -> list[Label] | None:
    """The rows below the header, or None if no line has the columns `file`, `r`, `g` and `b`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise PhotofixError("not UTF-8 text", 'save it as "CSV UTF-8"', path) from None
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise PhotofixError(f"line {reader.line_num}: {error}", "check its quotation marks", path) from None
        for index, (_, header) in enumerate(rows):
            if (columns := _columns(header)).keys() >= _NEEDED:
                body = [(line, row) for line, row in rows[index + 1 :] if any(row) and row != header]
                return [_label(line, row, columns, len(header), path) for line, row in body]
    return None


def _columns(header: list[str]) -> dict[str, int]:
    words = [re.sub(r"[\W_]", "", heading.lower()) for heading in header]
    return {
        column: words.index(found[0])
        for column, headings in _HEADINGS.items()
        if (found := [heading for heading in headings if heading in words])
    }


def _label(line: int, row: list[str], columns: dict[str, int], width: int, path: Path) -> Label:
    if any(row[width:]):
        raise PhotofixError(f"line {line} has more cells than the header", "quote cells that hold a comma", path)
    cells = {column: row[index] for column, index in columns.items() if index < len(row)}
    written = [cells.get(channel, "") for channel in "rgb"]
    try:
        illuminant = np.array([float(cell.replace(",", ".")) for cell in written])
    except ValueError:
        illuminant = np.zeros(3)
    if not illuminant.max() < _WIDEST_RATIO * illuminant.min():
        remedy = "give three numbers above 0, without thousands separators"
        raise PhotofixError(f"line {line}: {', '.join(map(repr, written))} is no illuminant", remedy, path)
    fold = re.fullmatch(r"(\d*)(?:[.,]0+)?", cells.get("fold", ""))
    if fold is None:
        raise PhotofixError(f"line {line}: {cells['fold']!r} is no fold", "give a whole number or nothing", path)
    return Label(
        line, cells.get("name", ""), illuminant, cells.get("camera", ""), int(fold[1] or 0), cells.get("group", "")
    )
