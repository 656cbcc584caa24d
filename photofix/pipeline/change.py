"""How much a photo changed, as one number."""

from dataclasses import replace

import numpy as np

from photofix.backends.opencv_kernels import OpenCVKernels
from photofix.colour.curves import srgb_to_linear
from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.files.photo import Photo
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development, changes_nothing, convert
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.stages import Box, toning

_SAMPLES = 64  # along a side


def change_of(photo: Photo, correction: Correction) -> float:
    """The mean CIE 1976 colour difference that `correction` makes: 0 is none, 2 is just visible, 20 is a rescue.

    It is taken over the visible pixels of a regular lattice, as a viewer shows them.
    """
    lattice = tuple(slice(step // 2, None, step) for step in (-(-side // _SAMPLES) for side in photo.pixels.shape[:2]))
    pixels = np.ascontiguousarray(photo.pixels[lattice])
    height, width = pixels.shape[:2]
    is_visible = np.ones((height, width), bool) if photo.alpha is None else photo.alpha[lattice] > 0
    if not is_visible.any() or changes_nothing(photo, correction):
        return 0.0
    before = Proxy.of(replace(photo, pixels=pixels, alpha=None), (height, width))
    development = Development.of(photo, correction)
    working = development.apply(before.pixels)
    if correction.tone:
        tone = toning(OpenCVKernels(threads=1), correction.tone, (height, width))
        working = tone(working, Box(slice(0, height), slice(0, width))).clip(0, 1)
    difference = _lab(convert(working, development.space.to_srgb)) - _lab(before.as_shot())
    return float(np.linalg.norm(difference[is_visible], axis=1).mean())


def _lab(srgb: np.ndarray) -> np.ndarray:
    xyz = srgb_to_linear(srgb) @ SRGB_TO_XYZ.T / SRGB_TO_XYZ.sum(axis=1)
    x, y, z = np.moveaxis(
        np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29), -1, 0
    )  # CIE 15
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
