"""Turn stored pixels upright, by the eight values of EXIF's Orientation."""

import cv2
import numpy as np

_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # OpenCV's codes: 1 left-right, 0 top-bottom, -1 both


def swaps_sides(orientation: int) -> bool:
    return orientation >= 5


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """(H, W) or (H, W, C), contiguous. Flips happen in place."""
    if swaps_sides(orientation):
        height, width, *channels = pixels.shape
        pixels = cv2.transpose(pixels).reshape(width, height, *channels)
    if orientation in _FLIPS:
        cv2.flip(pixels, _FLIPS[orientation], dst=pixels)
    return pixels
