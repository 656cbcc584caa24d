"""Removing a colour cast as curves, a matrix and curves, which two look-up tables and one product can apply."""

from dataclasses import dataclass

import numpy as np

from photofix.colour.camera import MEAN_CAMERA_TO_SRGB, SRGB_TO_MEAN_CAMERA, balanced_to_srgb

MID_GREY = 0.25  # the linear level at which a rendered photo's illuminant comes out exactly neutral
_SHARE_BEFORE = 0.5  # how much of a rendered cast the first curves remove


@dataclass(frozen=True, eq=False)
class Transform:
    """`after(before(linear) @ matrix.T)` on (..., 3) linear RGB. White stays white at every step.

    For sensor data the gains are plain, and `before` clips all channels where the first one does.
    For a rendered photo each gain acts beneath the camera's tone curve: see `bend`.
    """

    gains_before: np.ndarray
    matrix: np.ndarray
    gains_after: np.ndarray
    sensor: bool = False

    def before(self, linear: np.ndarray) -> np.ndarray:
        gains = self.gains_before.astype(linear.dtype)
        return np.minimum(linear * gains, 1) if self.sensor else bend(linear, gains)

    def after(self, linear: np.ndarray) -> np.ndarray:
        return linear if self.sensor else bend(linear, self.gains_after.astype(linear.dtype))

    def apply(self, linear: np.ndarray) -> np.ndarray:
        return self.after(self.before(linear) @ self.matrix.T.astype(linear.dtype))


def bend(linear: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """A gain on the light that went into a tone curve of the form x^n / (x^n + k), seen after that curve.

    Whatever n and k are, it multiplies the odds y / (1 - y): shadows get the whole gain, white none.
    What lies outside 0..1 passes through.
    """
    inside = np.clip(linear, 0, 1)
    return inside * gains / (1 + (gains - 1) * inside) + (linear - inside)


def sensor_transform(illuminant: np.ndarray, xyz_to_camera: np.ndarray) -> Transform:
    """From camera RGB that clips at 1 to linear sRGB. The least gain is 1, so clipped highlights come out white."""
    return Transform(illuminant.max() / illuminant, balanced_to_srgb(xyz_to_camera), np.ones(3), sensor=True)


def rendered_transform(illuminant: np.ndarray, to_srgb: np.ndarray) -> Transform:
    """Within the RGB space whose matrix is `to_srgb`. `illuminant` is how a mid grey looks now, in linear sRGB.

    The camera applied its wrong gains before its colour matrix, so the gains are undone in the mean camera's RGB.
    That matrix is then factored as gains, a mix that keeps white, and gains, and the gains are bent.
    """
    to_camera, from_camera = SRGB_TO_MEAN_CAMERA @ to_srgb, np.linalg.solve(to_srgb, MEAN_CAMERA_TO_SRGB)
    cast = SRGB_TO_MEAN_CAMERA @ illuminant
    cast = cast / cast[1]  # cameras balance around green
    undo = from_camera / cast @ to_camera
    halfway = from_camera @ cast**_SHARE_BEFORE
    mix = undo * halfway
    mix /= mix.sum(axis=1, keepdims=True)
    grey = np.minimum(MID_GREY * from_camera @ cast, 0.95)
    mixed = np.clip(mix @ bend(grey, 1 / halfway), 0.01, 0.99)
    return Transform(1 / halfway, mix, MID_GREY / (1 - MID_GREY) * (1 - mixed) / mixed)
