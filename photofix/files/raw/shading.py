"""The lens shading maps of DNG files (GainMap opcodes, DNG 1.3), which mend a phone's dark, tinted corners."""

import struct
from dataclasses import dataclass

import cv2
import numpy as np

OPCODES_BEFORE_DEMOSAIC = 51009

_GAIN_MAP = 9
_PARAMETERS = struct.Struct(">10I4dI")


@dataclass(frozen=True, eq=False)
class GainMap:
    """A coarse `grid` of gains for the pixels from `first` on at every `pitch`. All pairs are (down, across)."""

    grid: np.ndarray
    first: tuple[int, int]
    pitch: tuple[int, int]
    origin: tuple[float, float]  # where the grid starts, as a fraction of the picture
    spacing: tuple[float, float]

    def covers(self, row: int, column: int) -> bool:
        return (row - self.first[0]) % self.pitch[0] == 0 and (column - self.first[1]) % self.pitch[1] == 0

    def gains(self, size: tuple[int, ...], top: int, left: int, shape: tuple[int, ...]) -> np.ndarray:
        """For every second pixel from (top, left) on, in a picture of `size`."""
        step = 1 / np.multiply(size, self.spacing)
        start = (np.array([top, left]) + 0.5) * step - np.divide(self.origin, self.spacing)
        to_grid = np.array([[2 * step[1], 0, start[1]], [0, 2 * step[0], start[0]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.grid, to_grid, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def read_gain_maps(opcodes: bytes) -> tuple[GainMap, ...]:
    """The well-formed gain maps of an opcode list."""
    maps, start = [], 4
    while start + 16 <= len(opcodes):
        kind, size = struct.unpack_from(">I8xI", opcodes, start)
        body, start = opcodes[start + 16 : start + 16 + size], start + 16 + size
        if kind != _GAIN_MAP or len(body) <= _PARAMETERS.size:
            continue
        top, left, _, _, _, _, row_pitch, column_pitch, rows, columns, *place, planes = _PARAMETERS.unpack_from(body)
        if len(body) - _PARAMETERS.size != 4 * rows * columns * planes or not {row_pitch, column_pitch} <= {1, 2}:
            continue
        grid = np.frombuffer(body, ">f4", offset=_PARAMETERS.size).reshape(rows, columns, planes)[..., 0]
        if np.isfinite(grid).all() and np.isfinite(place).all():
            spacing = (max(place[0], 1e-6), max(place[1], 1e-6))
            maps.append(
                GainMap(grid.astype(np.float32), (top, left), (row_pitch, column_pitch), (place[2], place[3]), spacing)
            )
    return tuple(maps)
