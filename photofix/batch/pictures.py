"""Pictures about a photo, for people to look at. All are (H, W, 3) uint8 sRGB and carry no metadata."""

from pathlib import Path

import cv2
import numpy as np

from photofix.backends import Networks
from photofix.files import read_photo, write_photo
from photofix.files.formats import Format
from photofix.files.photo import Photo
from photofix.pipeline.balance_map import confidence_map
from photofix.pipeline.proxy import Proxy, preview
from photofix.settings import Runtime

_MAP_SIDE = 1024


def side_by_side(before: Path, after: Path, side: int, max_megapixels: float) -> np.ndarray:
    """Two halves of one size. A RAW file is shown as the camera balanced it."""
    left, right = (preview(_read_reduced(path, side, max_megapixels), side) for path in (before, after))
    return np.hstack([cv2.resize(left, right.shape[1::-1], interpolation=cv2.INTER_AREA), right])


def confidence_picture(source: Path, runtime: Runtime, max_megapixels: float) -> np.ndarray:
    photo = _read_reduced(source, _MAP_SIDE, max_megapixels)
    proxy = Proxy.within(photo, _MAP_SIDE)
    visible = None if proxy.visible is None else proxy.visible > 0
    return confidence_map(proxy.for_balance(), photo.sensor, Networks(runtime), visible)


def write_picture(srgb: np.ndarray, target: Path, *, quality: int | None = None, overwrite: bool = False) -> None:
    write_photo(Photo(srgb), target, format=Format.for_output(target.suffix), quality=quality, overwrite=overwrite)


def _read_reduced(path: Path, long_side: int, max_megapixels: float) -> Photo:
    return read_photo(path, max_megapixels=max_megapixels, at_least=long_side * 3 // 4)  # the short side of 4:3
