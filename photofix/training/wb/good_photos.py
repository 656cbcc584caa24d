"""Finished photos whose colour is right, for the rendered network to leave alone and to see spoiled."""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from photofix.colour.curves import linear_to_srgb
from photofix.files import read_photo
from photofix.files.depth import to_depth, to_float

SIDE = 192
MOOD_WEIGHT = 4.0  # sunsets and nights are rare, and are where mistakes hurt


@dataclass(frozen=True, eq=False)
class GoodPhoto:
    srgb: np.ndarray  # (SIDE, SIDE, 3) uint8
    group: str
    weight: float  # how often it is drawn


def read_good_photos(folder: Path, paths: list[Path]) -> list[GoodPhoto]:
    """The colour photos among `paths`, which lie below `folder`.

    An `index.csv` there may give a `file` a `mood`. A subfolder of frames numbered 0, 1, 2... is one bracketed scene.
    """
    moody = _moody(folder)
    groups = [path.parent if path.stem.isdecimal() and len(path.stem) == 1 else path for path in paths]
    sizes, photos = Counter(groups), []
    for path, group in zip(paths, groups, strict=True):
        photo = read_photo(path, at_least=SIDE)
        if photo.sensor is None and not photo.is_grey:
            small = cv2.resize(photo.pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            if not photo.space.is_srgb:
                small = linear_to_srgb(photo.space.decode(to_float(small)) @ photo.space.to_srgb.T)
            weight = (MOOD_WEIGHT if path in moody else 1) / sizes[group] ** 0.5
            photos.append(GoodPhoto(to_depth(small, np.uint8), group.stem, weight))
    return photos


def _moody(folder: Path) -> set[Path]:
    if not (index := folder / "index.csv").exists():
        return set()
    with index.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return {folder / row["file"] for row in csv.DictReader(file) if row.get("mood") and row.get("file")}
