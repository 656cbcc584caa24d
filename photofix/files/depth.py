"""Move samples between uint8, uint16 and float32."""

import numpy as np
from numpy.typing import DTypeLike


def white_level(dtype: DTypeLike) -> int:
    """The value of white: 255, 65535, or 1 for floats."""
    return np.iinfo(np.dtype(dtype)).max if np.dtype(dtype).kind == "u" else 1


def to_float(samples: np.ndarray) -> np.ndarray:
    """A float32 copy with white at 1."""
    return np.divide(samples, white_level(samples.dtype), dtype=np.float32)


def to_depth(samples: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The same picture in another type, rounded and clipped; the array itself if it has that type."""
    if samples.dtype == dtype:
        return samples
    if np.dtype(dtype).kind == "f":
        return to_float(samples)
    return np.rint(to_float(samples).clip(0, 1) * white_level(dtype)).astype(dtype)
