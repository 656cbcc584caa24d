"""Small copies of a photo: the proxy that the networks see, and previews for people."""

from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from photofix.files.depth import to_depth, to_float, white_level
from photofix.files.photo import Photo
from photofix.pipeline.balance import camera_balance
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development, convert

PROXY_SIDE = 256
_TALL_BAND = 11  # rows
_ROWS_AT_ONCE = 16  # of the small copy: so many stay in the cache


@dataclass(frozen=True, eq=False)
class Proxy:
    """A photo averaged down, still in its own encoding. Hidden pixels have no part in it."""

    photo: Photo
    pixels: np.ndarray  # (h, w, 3) float32, 0..1, grey photos too
    visible: np.ndarray | None  # (h, w) float32, the mean alpha
    _developed: dict[Development, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, photo: Photo, shape: tuple[int, int] = (PROXY_SIDE, PROXY_SIDE)) -> Proxy:
        """The whole frame squeezed to `shape`, (height, width)."""
        small = _shrink(photo.pixels, photo.alpha, shape)
        visible = None
        if photo.alpha is not None:
            small, visible = small[..., :-1], small[..., -1]
            # Holes get the mean colour, which says the least about how the rest should look.
            mean = small.sum(axis=(0, 1)) / max(visible.sum(), 1e-6)
            small = np.where(visible[..., None] > 0, small / np.maximum(visible, 1e-9)[..., None], mean)
        return cls(photo, np.repeat(small, 3, axis=2) if photo.is_grey else small, visible)

    @classmethod
    def within(cls, photo: Photo, side: int) -> Proxy:
        """With the photo's own proportions, and no side longer than `side`."""
        height, width = photo.pixels.shape[:2]
        scale = min(side / max(height, width), 1)
        return cls.of(photo, (max(round(height * scale), 1), max(round(width * scale), 1)))

    def developed(self, development: Development) -> np.ndarray:
        """The working picture, which must not be changed: deciding and rendering both ask for it, and it is kept."""
        if development not in self._developed:
            self._developed[development] = development.apply(self.pixels)
        return self._developed[development]

    def as_shot(self) -> np.ndarray:
        """(h, w, 3) float32 sRGB: the photo as a viewer shows it, and a RAW file as the camera balanced it."""
        if self.photo.sensor is None and self.photo.space.is_srgb:
            return self.pixels
        development = Development.of(self.photo, Correction(camera_balance(self.photo.sensor)))
        return convert(self.developed(development), development.space.to_srgb)

    def for_balance(self) -> np.ndarray:
        """The picture that `estimate_balance` and `confidence_map` take."""
        return self.as_shot() if self.photo.sensor is None else self.pixels


def preview(photo: Photo, side: int) -> np.ndarray:
    """(h, w, 3) uint8 sRGB with no side longer than `side`. What is transparent shows as white."""
    proxy = Proxy.within(photo, side)
    srgb = proxy.as_shot()
    return to_depth(srgb if proxy.visible is None else 1 + (srgb - 1) * proxy.visible[..., None], np.uint8)


def _shrink(pixels: np.ndarray, alpha: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    """(h, w, C) float32 area means. With `alpha` they are premultiplied, and the mean alpha is one more channel."""
    height, width = shape
    if len(pixels) < 4 * height:
        # One side at a time, since OpenCV averages areas only if neither side grows.
        return _resized(_resized(_as_float(pixels, alpha), len(pixels), width), height, width).clip(0, 1)
    # Whole rows at a time: several times as fast, and with no float copy of the photo.
    edges = np.linspace(0, len(pixels), height + 1).round().astype(int).tolist()
    runs = (_mean_rows(pixels, alpha, edges[top : top + _ROWS_AT_ONCE + 1]) for top in range(0, height, _ROWS_AT_ONCE))
    small = np.concatenate([_resized(rows, len(rows), width) for rows in runs])
    return (small / (white_level(pixels.dtype) if alpha is None else 1)).clip(0, 1)


def _resized(values: np.ndarray, height: int, width: int) -> np.ndarray:
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA).reshape(height, width, -1)


def _mean_rows(pixels: np.ndarray, alpha: np.ndarray | None, edges: list[int]) -> np.ndarray:
    """A float32 row for each band between `edges`. Without `alpha`, white keeps the level that it has in `pixels`."""
    means = np.empty((len(edges) - 1, pixels.shape[1], pixels.shape[2] + (alpha is not None)), np.float32)
    for mean, (top, bottom) in zip(means, pairwise(edges), strict=True):
        # A third of the rows tell the mean as well; an odd step sees through fine stripes.
        band = slice(top + 1, bottom, 3) if bottom - top >= _TALL_BAND else slice(top, bottom)
        if alpha is None and pixels.dtype.kind != "f":
            cv2.reduce(pixels[band], 0, cv2.REDUCE_AVG, mean[None], cv2.CV_32F)
        else:
            _as_float(pixels[band], None if alpha is None else alpha[band]).mean(axis=0, out=mean)
    return means


def _as_float(pixels: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    values = np.nan_to_num(pixels).clip(0, 1) if pixels.dtype.kind == "f" else to_float(pixels)
    if alpha is None:
        return values
    cover = _as_float(alpha, None)[..., None]
    return np.concatenate([values * cover, cover], axis=2)
