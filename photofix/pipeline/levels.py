"""A photo's levels, and the curves that move them to those of its neighbours in a time-lapse."""

from dataclasses import dataclass, replace

import numpy as np

_QUANTILES = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])
_DARKEST = 1e-4


@dataclass(frozen=True, eq=False)
class Levels:
    """Both are (quantiles, 3) natural logs of linear light, before white balance. Quantiles ignore a blinking lamp."""

    measured: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, linear: np.ndarray) -> Levels:
        """From (N, 3) samples of the photo."""
        ranks = (_QUANTILES * len(linear)).astype(int)
        measured = np.log(np.sort(linear, axis=0)[ranks].clip(_DARKEST, 1), dtype=np.float64)
        return cls(measured, np.zeros_like(measured))

    @property
    def moves(self) -> bool:
        return bool(self.shift.any())

    def scaled(self, strength: float) -> Levels:
        return replace(self, shift=self.shift * strength)

    def apply(self, linear: np.ndarray) -> np.ndarray:
        """On (..., 3) linear RGB. Black and white stay where they are."""
        moved = np.empty_like(linear)
        for channel, (measured, shift) in enumerate(zip(self.measured.T, self.shift.T, strict=True)):
            inside = measured < 0
            start, end = np.exp(measured[inside]), np.exp(np.sort((measured + shift)[inside])).clip(max=1)
            moved[..., channel] = np.interp(linear[..., channel], [0, *start, 1], [0, *end, 1])
        return moved
