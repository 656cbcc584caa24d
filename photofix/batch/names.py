"""Give every photo an output name of its own, also on a disk that ignores letter case."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from photofix.files.formats import Format, default_output_format, output_suffix


def output_name(name: str, source: Path, format: Format | None, tag: str = "") -> str:
    """`name` with `tag` and the extension for `format`, which by default follows the content of `source`."""
    return name.removesuffix(_suffix(name)) + tag + output_suffix(source, format or default_output_format(source))


def settle_names(wishes: Mapping[str, str], earlier: Mapping[str, str] | None = None) -> dict[str, str]:
    """Map each source to an output name, given the name it `wishes` for and the `earlier` outputs' sources.

    A photo that keeps its extension has first claim: of the twins IMG_1.JPG and IMG_1.CR2, the second becomes
    IMG_1_cr2.jpg. A name that an earlier run gave to one photo never passes to another.
    """
    owners = {_fold(name): source for name, source in (earlier or {}).items()}

    def claim(name: str, source: str) -> bool:
        return owners.setdefault(_fold(name), source) == source

    in_turn = sorted(wishes, key=lambda source: _suffix(source) != _suffix(wishes[source]))
    names = {source: wishes[source] for source in in_turn if claim(wishes[source], source)}
    for source in in_turn:
        if source not in names:
            names[source] = next(name for name in _alternatives(source, wishes[source]) if claim(name, source))
    return names


def _alternatives(source: str, wish: str) -> Iterator[str]:
    suffix = _suffix(wish)
    stem = wish.removesuffix(suffix)
    if _suffix(source).lower() not in ("", suffix.lower()):
        stem += "_" + _suffix(source)[1:].lower()
        yield stem + suffix
    for number in count(2):
        yield f"{stem}_{number}{suffix}"


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1]  # noqa: PTH122 (several times as fast, which a large plan notices)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
