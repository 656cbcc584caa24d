"""Finished photos whose colour is right, for the rendered network to leave alone and to see spoiled."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from photofix.colour.curves import linear_to_srgb
from photofix.files import read_photo
from photofix.files.depth import to_depth, to_float
from photofix.training.moods import moody_photos

SIDE = 192
MOOD_WEIGHT = 4.0  # sunsets and nights are rare, and are where mistakes hurt


@dataclass(frozen=True, eq=False)
class GoodPhoto:
    srgb: np.ndarray  # (SIDE, SIDE, 3) uint8
    group: str
    weight: float  # how often it is drawn
    suits_warmth: bool  # whether warm light here would be the sun's or a candle's, and so be wanted


def read_good_photos(folder: Path, paths: list[Path]) -> list[GoodPhoto]:
    """The colour photos among `paths`, which lie below `folder`.

    An `index.csv` there may give a `file` a `mood`. A subfolder of frames numbered 0, 1, 2... is one bracketed scene.
    """
    moody = moody_photos(folder)
    groups = [path.parent if path.stem.isdecimal() and len(path.stem) == 1 else path for path in paths]
    sizes, photos = Counter(groups), []
    for path, group in zip(paths, groups, strict=True):
        photo = read_photo(path, at_least=SIDE)
        if photo.sensor is None and not photo.is_grey:
            small = cv2.resize(photo.pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            if not photo.space.is_srgb:
                small = linear_to_srgb(photo.space.decode(to_float(small)) @ photo.space.to_srgb.T)
            weight = (MOOD_WEIGHT if path in moody else 1) / sizes[group] ** 0.5
            small = to_depth(small, np.uint8)
            photos.append(GoodPhoto(small, group.stem, weight, path in moody or _is_outdoors_or_low_key(small)))
    return photos


def _is_outdoors_or_low_key(srgb: np.ndarray) -> bool:
    """A rough sorting, by sky above, foliage anywhere, or lights in the dark. The network smooths over its mistakes."""
    hue, saturation, value = cv2.split(cv2.cvtColor(to_float(srgb[::2, ::2]), cv2.COLOR_RGB2HSV))
    busy = cv2.blur(np.abs(cv2.Laplacian(value, -1)), (3, 3)) > 0.05
    sky = (hue > 195) & (hue < 235) & (saturation > 0.1) & (value > 0.45) & ~busy
    foliage = (hue > 52) & (hue < 140) & (saturation > 0.22) & (value > 0.1) & busy
    low_key = np.median(value) < 0.1 and np.quantile(value, 0.995) > 0.8
    return bool(sky[: len(sky) // 3].mean() > 0.15 or foliage.mean() > 0.07 or low_key)
