"""Ask the white-balance networks about a small picture, and decide how far to trust them."""

from dataclasses import dataclass

import cv2
import numpy as np

from photofix.backends import Networks
from photofix.colour.camera import MEAN_CAMERA_TO_SRGB, to_mean_camera
from photofix.files.photo import Sensor

RAW_NETWORK, RAW_SIDE = "wb_raw", 64
RENDERED_NETWORK, RENDERED_SIDE = "wb_rendered", 128

_DOUBTFUL_TO_SURE = (0.45, 0.75)  # chances of a cast at which correction begins, and is whole
_BULB = 1.0  # log(R / B) in mean-camera RGB of light at about 3000 K


@dataclass(frozen=True, eq=False)
class Estimate:
    illuminant: np.ndarray | None  # (3,) camera RGB for RAW, else linear sRGB; None: leave the photo as it is
    confidence: float  # 0..1
    attention: np.ndarray  # (h, w) over the whole frame: each place's weight in the estimate


def estimate_raw(linear: np.ndarray, sensor: Sensor, networks: Networks, visible: np.ndarray | None = None) -> Estimate:
    """`linear` is (H, W, 3) camera RGB, not white balanced. The confidence is the chance of being within 3 degrees."""
    to_mean, square = to_mean_camera(sensor.xyz_to_camera), _squeeze(linear, visible, RAW_SIDE)
    illuminant, attention, chances = networks.run(RAW_NETWORK, (square @ to_mean.T).transpose(2, 0, 1)[None])
    if not square.any() or square.min() > 0.99:  # all black or all clipped: no evidence
        return Estimate(None, 0.0, attention[0])
    return Estimate(np.linalg.solve(to_mean, illuminant[0]), float(chances[0, 0]), attention[0])


def estimate_rendered(srgb: np.ndarray, networks: Networks, visible: np.ndarray | None = None) -> Estimate:
    """`srgb` is (H, W, 3) encoded sRGB. The less likely a cast is, the less of it is reported.

    The confidence is the chance that the decision is right: that there is no cast, or that there is one, and this one.
    """
    square = _squeeze(srgb, visible, RENDERED_SIDE)
    illuminant, attention, chances = networks.run(RENDERED_NETWORK, square.transpose(2, 0, 1)[None])
    close, cast = chances[0].tolist()
    share = float(np.interp(cast, _DOUBTFUL_TO_SURE, (0, 1)))
    if not share or is_monochrome(square):
        return Estimate(None, 1 - cast, attention[0])
    confidence = share * cast * close + (1 - share) * (1 - cast)
    return Estimate(MEAN_CAMERA_TO_SRGB @ _tempered(illuminant[0]) ** share, confidence, attention[0])


def is_monochrome(srgb: np.ndarray) -> bool:
    """Whether brightness alone tells each pixel's colour, as in a black-and-white, sepia or otherwise toned photo."""
    pixels = cv2.resize(srgb, (48, 48), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    brightness = pixels.mean(axis=1)
    powers = np.vander(brightness.astype(np.float64), 6)
    unexplained = pixels - powers @ np.linalg.lstsq(powers, pixels)[0]
    # What compression leaves: two levels in 255, and less in a dark photo, whose real colours are as faint as that.
    return bool(unexplained.std() <= min(2 / 255, 0.02 * brightness.mean()))


def _tempered(illuminant: np.ndarray) -> np.ndarray:
    """Light warmer than a bulb's leaves a photo almost no blue. Made neutral it looks drained, so some warmth stays."""
    amber = np.log(illuminant[0] / illuminant[2])
    return illuminant if amber <= _BULB else illuminant ** ((_BULB + 0.4 * (amber - _BULB)) / amber)


def _squeeze(picture: np.ndarray, visible: np.ndarray | None, side: int) -> np.ndarray:
    """Hidden pixels turn black, which the networks take as no evidence."""
    shown = picture if visible is None else picture * visible[..., None]
    return cv2.resize(np.clip(shown, 0, 1).astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
