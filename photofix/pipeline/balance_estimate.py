"""Ask the white-balance networks about a small picture, and decide how far to trust them."""

from dataclasses import dataclass

import cv2
import numpy as np

from photofix.backends import Networks
from photofix.colour.camera import MEAN_CAMERA_TO_SRGB, to_mean_camera
from photofix.files.photo import Sensor

RAW_NETWORK, RAW_SIDE = "wb_raw", 64
RENDERED_NETWORK, RENDERED_SIDE = "wb_rendered", 128

_DOUBTFUL_TO_SURE = (0.5, 0.9)  # chances of a cast at which correction begins, and is whole


@dataclass(frozen=True, eq=False)
class Estimate:
    illuminant: np.ndarray | None  # (3,) camera RGB for RAW, else linear sRGB; None: leave the photo as it is
    confidence: float  # 0..1
    attention: np.ndarray  # (h, w) over the whole frame: each place's weight in the estimate


def estimate_raw(linear: np.ndarray, sensor: Sensor, networks: Networks, visible: np.ndarray | None = None) -> Estimate:
    """`linear` is (H, W, 3) camera RGB, not white balanced."""
    to_mean = to_mean_camera(sensor.xyz_to_camera)
    square = _squeeze(linear, visible, RAW_SIDE) @ to_mean.T
    illuminant, attention, chances = networks.run(RAW_NETWORK, square.transpose(2, 0, 1)[None])
    return Estimate(np.linalg.solve(to_mean, illuminant[0]), float(chances[0, 0]), attention[0])


def estimate_rendered(srgb: np.ndarray, networks: Networks, visible: np.ndarray | None = None) -> Estimate:
    """`srgb` is (H, W, 3) encoded sRGB. The less likely a cast is, the less of it is reported."""
    square = _squeeze(srgb, visible, RENDERED_SIDE)
    illuminant, attention, chances = networks.run(RENDERED_NETWORK, square.transpose(2, 0, 1)[None])
    close, cast = chances[0].tolist()
    share = float(np.interp(cast, _DOUBTFUL_TO_SURE, (0, 1)))
    light = MEAN_CAMERA_TO_SRGB @ illuminant[0] ** share if share else None
    return Estimate(light, share * cast * close + (1 - share) * (1 - cast), attention[0])


def _squeeze(picture: np.ndarray, visible: np.ndarray | None, side: int) -> np.ndarray:
    """Hidden pixels turn black, which the networks take as no evidence."""
    shown = picture if visible is None else picture * visible[..., None]
    return cv2.resize(np.clip(shown, 0, 1).astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
