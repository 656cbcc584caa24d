"""Calm the colour noise that lifting shadows brings out. It leaves luma as it is, and with it the detail.

Each pixel moves towards the colour of its surroundings, so far that the noise ends up no stronger than it was before
the lift. A pixel that differs from its surroundings by much more than the noise is a real detail, and stays.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from photofix.backends.kernels import Array, Kernels
from photofix.backends.opencv_kernels import OpenCVKernels
from photofix.pipeline.develop import Development
from photofix.pipeline.proxy import PROXY_SIDE, Proxy
from photofix.pipeline.stages import Box, Stage
from photofix.pipeline.tone import LUMA, ToneGrid, places_of

_UNSEEN = 2 / 255  # colour noise of this deviation does not show
_ROUNDING = 0.7 / 255  # the blotches that 8-bit compression leaves, too broad for a patch to measure
_DETAIL = 4.0  # deviations from which a difference in colour is more likely real than not
_PATCH, _PATCHES = 12, 12  # the noise is measured on a lattice of patches: their side, and their number along a side
_LEAST_CELL = 4  # pixels along the side of a cell of the surroundings; in a large photo a cell is a pixel of the proxy
_NEAR_BLACK = 8 / 255  # below this luma, rounding and clipping make broad patches of strong, false colour
_REACH, _GREY_WEIGHT = 25, 0.07  # cells across which those patches borrow a colour, and the say that grey has in it
_BLACK = 2 / 255  # keeps the colour of near-black, a ratio, from blowing up

_CPU = OpenCVKernels(threads=1)


def calming(
    kernels: Kernels, development: Development, tone: ToneGrid | None, shape: Sequence[int], proxy: Proxy | None = None
) -> list[Stage]:
    """The stage for the working picture, or none if no noise would show. Call it before any pixel is overwritten.

    The stage takes tiles of the photo at the size `shape`. The photo's `proxy` saves making it again.
    """
    photo = development.photo
    if photo.is_grey or min(photo.pixels.shape[:2]) < _PATCH or (tone is None and photo.sensor is None):
        return []
    grid = None if tone is None else tone.affine_table
    noise, highest_gain = _measure(development, grid)
    if photo.pixels.dtype == np.uint8:
        noise = max(noise, _ROUNDING)
    # A camera has already calmed its JPEG as far as it saw fit. A RAW file has had nothing done.
    allowed = _UNSEEN if photo.sensor is not None else max(noise, _UNSEEN)
    if noise * highest_gain <= allowed:
        return []

    rows, columns = (min(side // _LEAST_CELL, PROXY_SIDE) for side in photo.pixels.shape[:2])
    small = cv2.resize((proxy or Proxy.of(photo)).developed(development), (columns, rows), interpolation=cv2.INTER_AREA)
    gains, (colour, doubt) = _gains(grid, small), _believable(_surrounding_colour(small, noise), _CPU.luma(small))
    share = np.maximum(1 - allowed / np.maximum(noise * gains, allowed), doubt * (1 - 1 / gains.clip(min=1)))
    return [_stage(kernels, np.dstack([colour, cv2.dilate(share, np.ones((3, 3)))]), shape, noise)]


def _surrounding_colour(small: np.ndarray, noise: float) -> np.ndarray:
    """RGB over luma, smoothed. Darker cells count far more, so a sky lends no colour to the shadow beside it."""
    luma = _CPU.luma(small)
    grey = _CPU.spread(luma)
    even = grey + cv2.bilateralFilter(small - grey, 7, 2 * _DETAIL * noise, 3)
    weight = np.square(np.square(1 / (luma + _BLACK)))
    mean = cv2.GaussianBlur((even.clip(min=0) + 1e-4) * _CPU.spread(weight), (3, 3), 0)
    return mean / _CPU.spread(_CPU.luma(mean))


def _believable(colour: np.ndarray, luma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`colour` with that of near-black cells replaced, and the plane of how far each was, 0..1.

    They take the colour of slightly lighter shadows nearby, as a fold does its curtain's, or else grey.
    """
    black = np.clip(luma.mean() / 8, 1e-6, _NEAR_BLACK)  # in a photo that is dark all over, faint colours are real
    doubt, is_shadow = (1 / (1 + np.square(np.square(luma / np.float32(level)))) for level in (black, 4 * black))
    weight = np.square(1 - doubt) * is_shadow
    lent, weight = (cv2.blur(values, (_REACH, _REACH)) for values in (colour * _CPU.spread(weight), weight))
    borrowed = (lent + _GREY_WEIGHT) / _CPU.spread(weight + _GREY_WEIGHT)
    return _CPU.add_weighted(colour, borrowed - colour, doubt), doubt


def _stage(kernels: Kernels, surroundings: np.ndarray, shape: Sequence[int], noise: float) -> Stage:
    """`surroundings` is (h, w, 4), over the whole frame: RGB over luma, and the share of the noise to remove."""
    # A difference d is taken away by the share / (1 + (d / threshold)^4), here in the form with the fewest passes.
    detail = (_DETAIL * noise) ** 4
    surroundings[..., 3] *= detail
    down, across = (places_of(side, cells) for side, cells in zip(shape[:2], surroundings.shape[:2], strict=True))

    def stage(tile: Array, box: Box) -> Array:
        rows, columns = down[box.rows], across[box.columns]
        top, left = int(rows[0]), int(columns[0])
        near = surroundings[top : int(rows[-1]) + 2, left : int(columns[-1]) + 2]
        if not near[..., 3].any():
            return tile
        towards, share = kernels.slice_picture(kernels.upload(near), rows - top, columns - left)
        towards *= kernels.spread(kernels.luma(tile))
        towards -= tile
        distance = kernels.luma(towards * towards)
        distance *= distance
        distance += detail
        share /= distance
        return kernels.add_weighted(tile, towards, share)

    return stage


def _measure(development: Development, grid: np.ndarray | None) -> tuple[float, float]:
    """The deviation of the colour noise in the working picture, 0..1, and the highest gain that it will meet."""
    photo = development.photo
    rows, columns = (
        (np.linspace(0, side - _PATCH, _PATCHES).astype(int)[:, None] + np.arange(_PATCH)).ravel()
        for side in photo.pixels.shape[:2]
    )
    lattice = np.ix_(rows, columns)
    patches = Proxy.of(replace(photo, pixels=photo.pixels[lattice], alpha=None), (len(rows), len(columns))).pixels
    patches = development.apply(patches).reshape(_PATCHES, _PATCH, _PATCHES, _PATCH, 3) + np.float32(_BLACK)
    means = patches.mean(axis=(1, 3), keepdims=True)
    off_colour = patches - means * ((patches @ LUMA) / (means @ LUMA))[..., None]
    deviations = np.sqrt((off_colour**2 @ LUMA).mean(axis=(1, 3)))
    gains = _gains(grid, means[:, 0, :, 0] - np.float32(_BLACK))
    peaks = means.max(axis=-1)[:, 0, :, 0] - _BLACK
    counts = (peaks > 0.5 / 255) & (peaks < 0.98)  # crushed and clipped patches have no noise to measure
    if photo.alpha is not None:
        counts &= photo.alpha[lattice].reshape(_PATCHES, _PATCH, _PATCHES, _PATCH).all(axis=(1, 3))
    if not counts.any():
        return 0.0, 1.0
    deviations, gains = deviations[counts], gains[counts]
    # The quieter patches of the more lifted half: the others hold texture too.
    lifted = np.sort(deviations[gains >= np.sort(gains)[len(gains) // 2]])
    return float(lifted[len(lifted) // 3]), float(gains.max())


def _gains(grid: np.ndarray | None, working: np.ndarray) -> np.ndarray:
    """(h, w): how much the tone grid lifts colour noise, over a small picture of the whole frame."""
    height, width = working.shape[:2]
    if grid is None:
        return np.ones((height, width), np.float32)
    peak = _CPU.peak(working)
    offset, gain = _CPU.slice_grid(grid, places_of(height), places_of(width), _CPU.root(peak))
    return gain + np.minimum(_CPU.luma(offset), 0) / np.maximum(peak, 1e-4)  # added saturation is not a lift
