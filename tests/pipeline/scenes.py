"""Pictures and corrections with known answers, for the pipeline's tests."""

import cv2
import numpy as np
from skimage import data

from photofix.colour.spaces import LINEAR_SRGB, SRGB_TO_XYZ
from photofix.files.depth import to_depth, to_float
from photofix.files.photo import Photo, Sensor
from photofix.pipeline import Correction, render
from photofix.pipeline.balance import camera_balance
from photofix.pipeline.fit import SAMPLE, fit_tone
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.tone import LUMA
from photofix.settings import Temperature

NEUTRAL = camera_balance(None)
WARM = NEUTRAL.lit_by(Temperature(4500))


def scene(height=200, width=300):
    """sRGB, 0..1."""
    return cv2.resize(to_float(data.coffee()), (width, height), interpolation=cv2.INTER_AREA)


def noisy(srgb, deviation=1.5 / 255):
    return (srgb + np.random.default_rng(0).normal(0, deviation, srgb.shape)).clip(0, 1).astype(np.float32)


def lifted(srgb, gain=6.0, saturation=1.0):
    """A local tone mapper that stands in for the network: its gain rises from left to right."""
    gains = gain ** np.linspace(0.75, 1, srgb.shape[1], dtype=np.float32)[:, None]
    toned = srgb * gains / (1 + (gains - 1) * srgb.max(axis=2, keepdims=True))
    luma = (toned @ LUMA)[..., None]
    return (luma + saturation * (toned - luma)).clip(0, 1)


def lifting(photo, gain=6.0, saturation=1.0, balance=NEUTRAL):
    proxy = Proxy.of(photo)
    return Correction(balance, fit_tone(proxy.pixels, lifted(proxy.pixels, gain, saturation)[SAMPLE], proxy.visible))


def raw_photo(linear_srgb, light=(0.5, 1.0, 0.7)):
    """From a camera whose primaries are sRGB's, but whose channels differ in sensitivity."""
    sensor = Sensor(np.diag(light) @ np.linalg.inv(SRGB_TO_XYZ), np.array(light))
    return Photo(to_depth((linear_srgb * light).astype(np.float32), np.uint16), LINEAR_SRGB, sensor=sensor)


def rendered(photo, correction):
    return to_float(render(photo, correction).pixels)


def psnr(first, second):
    return -10 * np.log10(np.mean((first - second) ** 2) + 1e-12)


class StandInNetworks:
    """Runs a function on the sRGB picture in place of the exposure network."""

    def __init__(self, function=lifted):
        self.function = function

    def run(self, name, batch):
        assert name == "exposure"
        return (self.function(batch[0].transpose(1, 2, 0))[SAMPLE].transpose(2, 0, 1)[None],)
