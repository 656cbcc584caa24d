"""Turn stored pixels upright, by the eight values of EXIF's Orientation."""

import cv2
import numpy as np

from photofix.files.strips import map_strips

_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # OpenCV's codes: 1 left-right, 0 top-bottom, -1 both
_LARGEST_COPY = 150_000_000  # bytes; above, memory matters more than the second pass that saving it takes
_STRIP_ROWS = 128  # with fewer, the transposing reads too little of each stored row at a time


def swaps_sides(orientation: int) -> bool:
    return orientation >= 5


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """(H, W) or (H, W, C), contiguous. The result may take over the array's memory."""
    if swaps_sides(orientation):
        bands = next((count for count in (8, 7, 6, 5, 4, 3, 2) if len(pixels) % count == 0), None)
        if not bands or pixels.nbytes <= _LARGEST_COPY:
            return _turned_copy(pixels, _FLIPS.get(orientation))
        pixels = transpose_in_place(pixels, bands)
    if orientation in _FLIPS:
        cv2.flip(pixels, _FLIPS[orientation], dst=pixels)
    return pixels


def _turned_copy(pixels: np.ndarray, flip: int | None) -> np.ndarray:
    """Transposed and flipped, a strip at a time on all cores."""
    height, width, *channels = pixels.shape
    turned = np.empty((width, height, *channels), pixels.dtype)

    def turn(rows: slice) -> None:
        columns = slice(width - rows.stop, width - rows.start) if flip in (0, -1) else rows
        cv2.transpose(pixels[:, columns], dst=turned[rows])
        if flip is not None:
            cv2.flip(turned[rows], flip, dst=turned[rows])

    list(map_strips(turn, width, _STRIP_ROWS))
    return turned


def transpose_in_place(pixels: np.ndarray, bands: int) -> np.ndarray:
    """(H, W, ...) to (W, H, ...) with the spare memory of one band. `bands` must divide H.

    Transposing each band of rows where it lies leaves every new row in `bands` pieces. Those are then put in order by
    following the cycles of their permutation.
    """
    height, width, *channels = pixels.shape
    for band in np.split(pixels, bands):
        band.reshape(-1)[:] = cv2.transpose(band).reshape(-1)
    pieces = pixels.reshape(bands * width, -1)
    origins = np.arange(bands * width).reshape(bands, width).T.ravel().tolist()
    for start in range(len(pieces)):
        if origins[start] == start:
            continue
        first, place = pieces[start].copy(), start
        while (origin := origins[place]) != start:
            pieces[place], origins[place], place = pieces[origin], place, origin
        pieces[place], origins[place] = first, place
    return pixels.reshape(width, height, *channels)
