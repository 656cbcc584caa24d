"""Camera RGB: the way to sRGB, and the one mean camera in whose colours the networks see every other."""

import numpy as np
from numpy.typing import ArrayLike

from photofix.colour.spaces import SRGB_TO_XYZ

# The mean D65 matrix of 14 cameras by seven makers, each scaled so that D65 reads (1, 1, 1).
SRGB_TO_MEAN_CAMERA = np.array([[0.606, 0.313, 0.081], [0.057, 0.729, 0.214], [0.008, 0.217, 0.775]])
MEAN_CAMERA_TO_SRGB = np.linalg.inv(SRGB_TO_MEAN_CAMERA)


def daylight(xyz_to_camera: np.ndarray) -> np.ndarray:
    """(3,) camera RGB of D65, with green at 1. `xyz_to_camera` is a DNG ColorMatrix at D65, of any scale."""
    white = xyz_to_camera @ SRGB_TO_XYZ.sum(axis=1)
    return white / white[1]


def balanced_to_srgb(xyz_to_camera: np.ndarray) -> np.ndarray:
    """3x3, from white-balanced camera RGB columns to linear sRGB. White stays white."""
    from_srgb = xyz_to_camera @ SRGB_TO_XYZ
    return np.linalg.inv(from_srgb / from_srgb.sum(axis=1, keepdims=True))


def to_mean_camera(xyz_to_camera: np.ndarray) -> np.ndarray:
    """3x3, from camera RGB columns, not white balanced, to what the mean camera would have recorded."""
    return SRGB_TO_MEAN_CAMERA @ balanced_to_srgb(xyz_to_camera) / daylight(xyz_to_camera)


def angle_between(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Degrees between (..., 3) colours, whatever their scales."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))
