"""Demosaic a Bayer sensor, several times as fast as LibRaw's methods, in strips that stay in the processor's cache.

Green is Hamilton and Adams' estimate (US patent 5,629,734), across and down, blended by how smooth the colour is in
each direction nearby. Red and blue then follow green through their interpolated difference from it. It all
happens on square roots, in which bright edges ring less into the dark beside them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from photofix.files.raw.shading import GainMap
from photofix.files.strips import fill_strips, rows_for

_MARGIN = 6  # even, so that every strip starts on the same colour
_WHITE = 65535
_TOE = 1000.0  # added before the square root, so that noise around black stays symmetric
# The neighbours' interpolation of the other colour in a line, less the pixel itself.
_DIFFERENCE = np.array([[-0.25, 0.5, -0.5, 0.5, -0.25]], np.float32)
_SLOPE = np.array([[-1, 0, 1]], np.float32)


@dataclass(frozen=True, eq=False)
class Mosaic:
    """`values` is (H, W) uint16 as read. `colours` and `black` are 2x2, for the pixels of the top left cell."""

    values: np.ndarray
    colours: np.ndarray  # 0 red, 1 green, 2 blue
    black: np.ndarray
    white: int
    gain_maps: tuple[GainMap, ...] = ()

    def plane(self, row: int, column: int, rows: slice) -> np.ndarray:
        """One of a cell's four pixels, over `rows` that start on a cell: float32, black at 0, clipping at 65535."""
        plane = self.values[rows][row::2, column::2].astype(np.float32)
        plane -= float(self.black[row, column])
        plane *= float(_WHITE / (self.white - self.black[row, column]))
        for gain_map in self.gain_maps:
            if gain_map.covers(row, column):
                plane *= gain_map.gains(self.values.shape, rows.start + row, column, plane.shape)
        return np.minimum(plane, _WHITE, out=plane)

    def cell(self, colour: int) -> list[tuple[int, int]]:
        """Where in a cell a colour lies."""
        return [(row, column) for row, column in np.argwhere(self.colours == colour).tolist()]


def half_size(mosaic: Mosaic) -> np.ndarray:
    """(H / 2, W / 2, 3) uint16, one pixel a cell."""
    height, width = (side // 2 for side in mosaic.values.shape)

    def merge_cells(rows: slice) -> np.ndarray:
        cells = slice(2 * rows.start, 2 * rows.stop)
        red, green, other_green, blue = (
            mosaic.plane(*place, cells)[:, :width] for colour in range(3) for place in mosaic.cell(colour)
        )
        return _to_uint16(cv2.merge([red, (green + other_green) / 2, blue]))

    return fill_strips(np.empty((height, width, 3), np.uint16), merge_cells)


def demosaic(mosaic: Mosaic, gains: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint16, not white balanced. `gains` is a rough white balance, which makes the edges easier to see."""
    height, width = mosaic.values.shape

    def strip(rows: slice) -> np.ndarray:
        padded = slice(max(rows.start - _MARGIN, 0), min(rows.stop + _MARGIN, height))
        values = np.empty((padded.stop - padded.start, width), np.float32)
        for (row, column), colour in np.ndenumerate(mosaic.colours):
            np.multiply(mosaic.plane(row, column, padded), float(gains[colour]), out=values[row::2, column::2])
        values += _TOE
        roots = _interpolate(np.sqrt(np.maximum(values, 0, out=values), out=values), *mosaic.cell(0), *mosaic.cell(2))
        inner = slice(rows.start - padded.start, rows.stop - padded.start)
        squares = (np.square(np.maximum(root[inner], 0)) for root in roots)
        return cv2.merge([_to_uint16(s, 1 / gain, -_TOE / gain) for s, gain in zip(squares, gains, strict=True)])

    rows = max(rows_for(width, 1 << 19) // 2 * 2, 8 * _MARGIN)
    return fill_strips(np.empty((height, width, 3), np.uint16), strip, rows)


def _interpolate(values: np.ndarray, *red_and_blue: tuple[int, int]) -> list[np.ndarray]:
    """The red, green and blue planes of a float32 mosaic, given where red and blue lie in a cell."""
    across, down = cv2.filter2D(values, -1, _DIFFERENCE), cv2.filter2D(values, -1, _DIFFERENCE.T)
    rough_across, rough_down = _roughness(across, _SLOPE), _roughness(down, _SLOPE.T)
    green, excesses = values.copy(), []
    for row, column in red_and_blue:
        sites = np.s_[row::2, column::2]
        against_across, against_down = np.square(rough_across[sites]) + 1e-6, np.square(rough_down[sites]) + 1e-6
        excess = (across[sites] * against_down + down[sites] * against_across) / (against_across + against_down)
        green[sites] += excess
        excesses.append(_spread(excess, row, column, values.shape))
    return [green - excesses[0], green, green - excesses[1]]


def _roughness(difference: np.ndarray, slope: np.ndarray) -> np.ndarray:
    change = cv2.filter2D(difference, -1, slope)
    return cv2.blur(np.abs(change, out=change), (5, 5))


def _spread(samples: np.ndarray, row: int, column: int, shape: tuple[int, ...]) -> np.ndarray:
    """Bilinear interpolation of what is known at one pixel of every cell."""
    sparse = np.zeros(shape, np.float32)
    sparse[row::2, column::2] = samples
    tent = np.array([0.5, 1, 0.5], np.float32)
    return cv2.sepFilter2D(sparse, -1, tent, tent)


def _to_uint16(values: np.ndarray, scale: float = 1.0, offset: float = 0.0) -> np.ndarray:
    """Scale, shift, round and clip in one pass."""
    return cv2.addWeighted(values, float(scale), values, 0, float(offset), dtype=cv2.CV_16U)
