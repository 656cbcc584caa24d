"""How much a photo changed, as one number."""

from dataclasses import replace

import numpy as np

from photofix.colour.curves import srgb_to_linear
from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.files.photo import Photo
from photofix.pipeline.proxy import Proxy

_SAMPLES = 64  # along a side


def sample(photo: Photo) -> np.ndarray:
    """(N, 3) CIELAB of the visible pixels on a regular lattice, as a viewer shows them."""
    lattice = tuple(slice(step // 2, None, step) for step in (-(-side // _SAMPLES) for side in photo.pixels.shape[:2]))
    pixels = np.ascontiguousarray(photo.pixels[lattice])
    srgb = Proxy.of(replace(photo, pixels=pixels, alpha=None), pixels.shape[:2]).as_shot()
    shown = srgb.reshape(-1, 3) if photo.alpha is None else srgb[photo.alpha[lattice] > 0]
    xyz = srgb_to_linear(shown) @ SRGB_TO_XYZ.T / SRGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29).T  # CIE 15
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=1)


def change_between(before: np.ndarray, after: np.ndarray) -> float:
    """The mean CIE 1976 colour difference of two `sample`s: 0 is none, 2 is just visible, 20 is a rescue."""
    return float(np.linalg.norm(after - before, axis=1).mean()) if len(before) else 0.0
