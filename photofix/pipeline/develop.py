"""From a photo's own numbers to the working picture: balanced, in the photo's own primaries, with the sRGB curve.

The way there is always curves, one matrix and curves, so that it can be applied to a proxy as it stands and to the
full picture as two look-up tables.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from photofix.colour.casts import Transform
from photofix.colour.curves import linear_to_srgb
from photofix.colour.spaces import SRGB, ColourSpace
from photofix.errors import UsageError
from photofix.files.photo import Photo
from photofix.pipeline.balance import Balance
from photofix.pipeline.correction import Correction
from photofix.pipeline.levels import Levels

# The tone curve for RAW files, x^n / (x^n + k): its contrast n, and the sensor level that shows as middle grey.
_CONTRAST = 1.3
_SENSOR_GREY = 0.09
_DISPLAY_GREY = 0.18
_SHOULDER = 0.5  # the sensor level past which that curve leaves hardly any contrast

_transform = lru_cache(8)(Balance.transform)  # outside sRGB it is a fit, and a photo asks for it several times


@dataclass(frozen=True)
class Development:
    """`after(before(encoded) @ matrix.T)` on (..., 3) float32, where `transform` holds the matrix."""

    photo: Photo
    transform: Transform | None
    levels: Levels | None
    stops: float

    @classmethod
    def of(cls, photo: Photo, correction: Correction) -> Development:
        """All of `correction` but its tone grid."""
        balance, levels = correction.balance, correction.levels
        if balance.is_raw != (photo.sensor is not None):
            raise UsageError("a correction fits RAW files or rendered photos, not both", "decide on this photo itself")
        transform = None if photo.is_grey or balance.is_identity else _transform(balance, photo.space)
        return cls(photo, transform, levels if levels and levels.moves else None, correction.stops)

    @property
    def space(self) -> ColourSpace:
        """The space of the finished photo."""
        return self.photo.space if self.photo.sensor is None else SRGB

    @property
    def is_identity(self) -> bool:
        return self.transform is None and self.levels is None and self.photo.sensor is None

    @property
    def keeps_values(self) -> bool:
        """Whether the photo's own numbers are the working picture already."""
        return self.is_identity and self.space.has_srgb_curve

    def before(self, encoded: np.ndarray) -> np.ndarray:
        linear = self.photo.space.decode(encoded)
        if self.levels is not None:
            linear = self.levels.apply(linear)
        return linear if self.transform is None else self.transform.before(linear)

    def after(self, linear: np.ndarray) -> np.ndarray:
        if self.transform is not None:
            linear = self.transform.after(linear)
        if self.photo.sensor is not None:
            linear = camera_curve(linear, self.photo.sensor.baseline_exposure + self.stops)
        return linear_to_srgb(linear)

    def apply(self, encoded: np.ndarray) -> np.ndarray:
        """The result may be `encoded` itself."""
        if self.keeps_values:
            return encoded
        # Stored channel by channel, or NumPy would apply three gains in loops of three, at a quarter of its speed.
        linear = self.before(np.ascontiguousarray(encoded.reshape(-1, 3).T).T)
        if self.transform is not None:
            linear = (self.transform.matrix.astype(np.float32) @ linear.T).T
        return cv2.transpose(self.after(linear.clip(0, 1)).T).reshape(encoded.shape)


def changes_nothing(photo: Photo, correction: Correction) -> bool:
    return Development.of(photo, correction).is_identity and correction.tone is None


def camera_curve(linear: np.ndarray, stops: float) -> np.ndarray:
    """Scene light, 1 where the sensor clips, to display light: a camera's S-curve, brightened by `stops`.

    It reaches white only where the sensor clips, so all the headroom is kept in its shoulder for the tone grid to open.
    """
    grey = min(_SENSOR_GREY / 2**stops, 0.5) ** _CONTRAST
    odds = _DISPLAY_GREY / (1 - _DISPLAY_GREY) * (1 - grey) / grey
    power = linear**_CONTRAST
    return odds * power / (1 + (odds - 1) * power)


def stops_for_highlights(linear: np.ndarray, baseline: float) -> float:
    """How far, 0 or less, to turn a RAW file down so that its headroom shows. `linear` is (..., 3), white balanced.

    The brightest twentieth of what the sensor held comes out of the shoulder, unless that would darken the median past
    middle grey: a bright window does not make a room overexposed.
    """
    light = np.sort(linear[..., 1][linear.min(axis=-1) < 0.98]).clip(min=1e-5)
    if not len(light):
        return 0.0
    gain = max(_SHOULDER / light[len(light) * 19 // 20], _SENSOR_GREY / light[len(light) // 2])
    return min(float(np.log2(gain)) - baseline, 0.0)


def convert(working: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A working picture in other primaries, by a 3x3 matrix on linear light. Colours that do not fit are clipped."""
    if np.array_equal(matrix, np.eye(3)):
        return working
    return linear_to_srgb((SRGB.decode(working) @ matrix.T.astype(np.float32)).clip(0, 1))
