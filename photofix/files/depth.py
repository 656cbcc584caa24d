"""Move samples between uint8, uint16 and float32."""

import numpy as np
from numpy.typing import DTypeLike


def white_level(dtype: DTypeLike) -> int:
    """The value of white: 255, 65535, or 1 for floats."""
    return np.iinfo(np.dtype(dtype).str).max if np.dtype(dtype).kind in "ui" else 1


def to_float(samples: np.ndarray) -> np.ndarray:
    """A float32 copy with white at 1."""
    return np.divide(samples, white_level(samples.dtype), dtype=np.float32)


def to_depth(samples: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The same picture in another type, rounded and clipped; the array itself if it has that type."""
    if samples.dtype == dtype:
        return samples
    if np.dtype(dtype).kind == "f":
        return to_float(samples)
    return to_bits(samples, 8 * np.dtype(dtype).itemsize)


def to_bits(samples: np.ndarray, bits: int) -> np.ndarray:
    """Integers from 0 to 2 ** bits - 1, for `bits` up to 16."""
    scaled = to_float(samples).clip(0, 1) * (2**bits - 1)
    return np.rint(scaled).astype(np.uint8 if bits <= 8 else np.uint16)


def from_bits(samples: np.ndarray, bits: int) -> np.ndarray:
    """Stretch integers of up to 16 bits over the whole range of uint8 or uint16."""
    dtype = np.uint8 if bits <= 8 else np.uint16
    if bits in (8, 16):
        return samples.astype(dtype, copy=False)
    return to_depth(np.linspace(0, 1, 2**bits), dtype)[samples]
