"""A picture of where the white-balance network looked."""

import cv2
import numpy as np

from photofix.backends import Networks
from photofix.colour.curves import linear_to_srgb
from photofix.files.photo import Sensor
from photofix.pipeline.balance import camera_balance
from photofix.pipeline.balance_estimate import estimate_raw, estimate_rendered


def confidence_map(
    picture: np.ndarray, sensor: Sensor | None, networks: Networks, visible: np.ndarray | None = None
) -> np.ndarray:
    """(H, W, 3) uint8 sRGB: a heat map of each place's weight over `picture`, as `estimate_balance` takes it."""
    if sensor is None:
        attention, srgb = estimate_rendered(picture, networks, visible).attention, picture
    else:
        attention = estimate_raw(picture, sensor, networks, visible).attention
        linear = camera_balance(sensor).transform().apply(picture)
        srgb = linear_to_srgb(linear / max(np.quantile(linear, 0.98), 1e-4))
    weight = cv2.resize(attention / attention.max(), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    heat = cv2.applyColorMap((255 * weight.clip(0, 1)).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = 255 * srgb.clip(0, 1).mean(axis=2, keepdims=True)
    return (0.55 * heat + 0.45 * grey).round().astype(np.uint8)
