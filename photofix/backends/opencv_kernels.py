"""The rendering kernels on the CPU. Each is one or two passes of OpenCV or NumPy, which release the GIL."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.typing import DTypeLike

from photofix.backends.memory import keep_freed_memory
from photofix.files.depth import white_level


class OpenCVKernels:
    """See `Kernels`."""

    tile_pixels = 160_000  # small enough to stay in the cache, large enough that threads seldom wait for the GIL

    def __init__(self, threads: int) -> None:
        self.threads = threads

    @contextmanager
    def working(self) -> Iterator[None]:
        keep_freed_memory()
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)  # the tiles already fill the cores
        try:
            yield
        finally:
            cv2.setNumThreads(threads)

    def upload(self, array: np.ndarray) -> np.ndarray:
        return array

    def download(self, tile: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        return tile

    def lookup(self, tile: np.ndarray, table: np.ndarray) -> np.ndarray:
        return cv2.LUT(tile, table[None])

    def transform(self, tile: np.ndarray, matrix: np.ndarray, whole: bool = False) -> np.ndarray:
        return cv2.transform(tile, matrix)

    def to_float(self, tile: np.ndarray, scale: float) -> np.ndarray:
        return cv2.addWeighted(tile, scale, tile, 0, 0, dtype=cv2.CV_32F)

    def to_whole(self, tile: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        depth = cv2.CV_8U if dtype == np.uint8 else cv2.CV_16U
        return cv2.addWeighted(tile, white_level(dtype), tile, 0, 0, dtype=depth)

    def root(self, values: np.ndarray) -> np.ndarray:
        positive = cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO)[1]
        return cv2.sqrt(positive, positive)

    def peak(self, tile: np.ndarray) -> np.ndarray:
        # The maximum of every three values in a row is quicker to take than that of three strided channels.
        flat, running = tile.reshape(-1), np.empty(tile.size, tile.dtype)
        np.maximum(flat[:-2], flat[1:-1], out=running[:-2])
        np.maximum(running[:-2], flat[2:], out=running[:-2])
        return cv2.extractChannel(running.reshape(tile.shape), 0)

    def luma(self, tile: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(tile, cv2.COLOR_RGB2GRAY)

    def spread(self, plane: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)

    def add_weighted(self, total: np.ndarray, tile: np.ndarray, plane: np.ndarray) -> np.ndarray:
        return cv2.accumulateProduct(tile, self.spread(plane), total)

    def slice_grid(
        self, grid: np.ndarray, down: np.ndarray, across: np.ndarray, depth: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row of pixels gets its own (place, knot) table; stacked, the tables are a picture for `remap`."""
        places, knots = grid.shape[1:3]
        tables = between_rows(grid, down).reshape(-1, *grid.shape[2:])
        rows = np.arange(0, len(down) * places, places, dtype=np.float32)[:, None] + across
        return _three_and_one(_remap(tables, depth * np.float32(knots - 1), rows))

    def slice_picture(self, picture: np.ndarray, down: np.ndarray, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        colour, plane = _three_and_one(_remap(picture, *np.meshgrid(across, np.arange(len(picture), dtype=np.float32))))
        return between_rows(colour, down), between_rows(plane, down)


def between_rows(values: np.ndarray, down: np.ndarray) -> np.ndarray:
    """`values` interpolated along its first axis, at rising places that span few rows. A matrix product is one pass."""
    first = int(down[0])
    near = values[first : int(down[-1]) + 2]
    weights = np.maximum(1 - np.abs(down[:, None] - np.arange(first, first + len(near), dtype=np.float32)), 0)
    return (weights @ near.reshape(len(near), -1)).reshape(len(down), *values.shape[1:])


def _remap(picture: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _three_and_one(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Four channels are remapped in hardly more time than one, and in under half the time of three.
    return cv2.cvtColor(values, cv2.COLOR_RGBA2RGB), cv2.extractChannel(values, 3)
