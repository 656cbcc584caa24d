"""Ask the white-balance networks about a small picture, and decide how far to trust them."""

from dataclasses import dataclass

import cv2
import numpy as np

from photofix.backends import Networks
from photofix.colour.camera import MEAN_CAMERA_TO_SRGB, angle_between, to_mean_camera
from photofix.colour.casts import greyness, rendered_transform
from photofix.colour.curves import linear_to_srgb, srgb_to_linear
from photofix.files.photo import Sensor
from photofix.weights_folder import RAW_NETWORK, RENDERED_NETWORK

RAW_SIDE, RENDERED_SIDE = 64, 128

# The chance of a cast at which correction begins, for a mild light and a strong one: mild colour is more often meant.
_MILD_TO_STRONG, _LEAST_CHANCE = (10, 16), (0.8, 0.6)  # degrees from white; chances
_TO_WHOLE = 0.1  # so much more, and correction is whole
_HOPELESS = 0.35  # no amount of greys brings such a chance up to those
_SECOND_LOOK = (0.5, 0.9)  # the network's own chances at which its second estimate begins to count, and counts in full
_BULB = 0.85  # log(R / B) in mean-camera RGB of light at about 3500 K
_FAINTEST = 0.01  # of an illuminant's strongest channel; below it a photo holds nothing but noise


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
    light, attention, (close, seen) = _look(square, networks)
    if seen < _HOPELESS or is_monochrome(square):
        return Estimate(None, 1 - seen, attention)
    balanced = _without(light, square)
    cast = _weighed_by_greys(seen, balanced)
    least = np.interp(angle_between(light, np.ones(3)), _MILD_TO_STRONG, _LEAST_CHANCE)
    share = float(np.clip((cast - least) / _TO_WHOLE, 0, 1))
    if not share:
        return Estimate(None, 1 - cast, attention)
    if weight := np.interp(seen, _SECOND_LOOK, (0, 1)):
        # The network falls short of a strong cast, and what is left is easier to judge.
        light = light * _look(_softened(balanced), networks)[0] ** weight
    confidence = share * cast * close + (1 - share) * (1 - cast)
    return Estimate(MEAN_CAMERA_TO_SRGB @ _tempered(light) ** share, confidence, attention)


def is_monochrome(srgb: np.ndarray) -> bool:
    """Whether brightness alone tells each pixel's colour, as in a black-and-white, sepia or otherwise toned photo."""
    pixels = _resized(srgb, 48).reshape(-1, 3)
    brightness = pixels.mean(axis=1)
    powers = np.vander(brightness.astype(np.float64), 6)
    unexplained = pixels - powers @ np.linalg.lstsq(powers, pixels)[0]
    # What compression leaves: two levels in 255, and less in a dark photo, whose real colours are as faint as that.
    return bool(unexplained.std() <= min(2 / 255, 0.02 * brightness.mean()))


def floored(light: np.ndarray) -> np.ndarray:
    """A light with its strongest channel at 1, and none too faint to divide by."""
    return np.maximum(light / light.max(), _FAINTEST)


def _look(srgb: np.ndarray, networks: Networks) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """The rendered network's light in mean-camera RGB, its attention, and its chances of being close and of a cast."""
    light, attention, chances = networks.run(RENDERED_NETWORK, srgb.transpose(2, 0, 1)[None])
    return light[0], attention[0], chances[0].tolist()


def _without(light: np.ndarray, srgb: np.ndarray) -> np.ndarray:
    transform = rendered_transform(floored(MEAN_CAMERA_TO_SRGB @ light), np.eye(3))
    return linear_to_srgb(transform.apply(srgb_to_linear(srgb)).clip(0, 1))


def _weighed_by_greys(chance: float, balanced: np.ndarray) -> float:
    """Removing a real cast uncovers greys. If it uncovers none, the colour was more likely that of the things shown."""
    coarse = _resized(balanced, 32)
    greys = float(greyness(coarse.max(axis=2), coarse.min(axis=2)).mean())
    support = float(np.interp(greys, (0, 0.01, 0.2, 0.5), (0.05, 0.33, 1, 2.6)))  # multiplies the odds
    return chance * support / (chance * support + 1 - chance)


def _softened(srgb: np.ndarray) -> np.ndarray:
    """As soft as the training scenes whose light was measured, so that the network aims at grey as a chart shows it.

    A sharp picture it takes for an ordinary photo, and those are often left a little blue in the shade.
    """
    return cv2.resize(_resized(srgb, 48), srgb.shape[1::-1])


def _resized(picture: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def _tempered(illuminant: np.ndarray) -> np.ndarray:
    """Light warmer than a bulb's leaves a photo almost no blue. Made neutral it looks drained, so some warmth stays."""
    kept = np.clip(0.3 * (np.log(illuminant[0] / illuminant[2]) - _BULB), 0, 0.15)  # more would be a cast again
    return illuminant / np.exp(kept * np.array([0.35, 0, -0.65]))  # cream, since faint orange reads as pink


def _squeeze(picture: np.ndarray, visible: np.ndarray | None, side: int) -> np.ndarray:
    """Hidden pixels turn black, which the networks take as no evidence."""
    shown = picture if visible is None else picture * visible[..., None]
    return _resized(np.clip(shown, 0, 1).astype(np.float32), side)
