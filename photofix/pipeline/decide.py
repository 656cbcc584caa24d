"""Look at the whole frame, small, and decide how to correct it: white balance first, then exposure."""

from dataclasses import replace

import numpy as np

from photofix.backends import Networks
from photofix.files.photo import Photo
from photofix.pipeline.balance import camera_balance, estimate_balance
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development, convert, stops_for_highlights
from photofix.pipeline.fit import SAMPLE, fit_tone
from photofix.pipeline.levels import Levels
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.tone import ToneGrid
from photofix.settings import Settings
from photofix.weights_folder import EXPOSURE_NETWORK

_UNSEEN = 0.5 / 255  # a change smaller than this everywhere is none


def decide(photo: Photo, settings: Settings, networks: Networks) -> Correction:
    return decide_on(Proxy.of(photo), settings, networks)


def decide_on(proxy: Proxy, settings: Settings, networks: Networks) -> Correction:
    photo = proxy.photo
    if photo.is_grey or not proxy.pixels.any():  # no colour to go by: grey, all black or all hidden
        balance = camera_balance(photo.sensor)
    else:
        visible = None if proxy.visible is None else proxy.visible > 0
        balance = estimate_balance(proxy.for_balance(), photo.sensor, settings.white_balance, networks, visible)
    samples = proxy.pixels[::4, ::4].reshape(-1, 3)
    correction = Correction(balance, levels=Levels.of(photo.space.decode(samples)))
    if settings.exposure and settings.strength:
        if photo.sensor is not None:
            stops = stops_for_highlights(balance.transform().before(samples), photo.sensor.baseline_exposure)
            correction = replace(correction, stops=stops)
        correction = replace(correction, tone=_decide_tone(proxy, Development.of(photo, correction), networks))
    return correction.scaled(settings.strength)


def _decide_tone(proxy: Proxy, development: Development, networks: Networks) -> ToneGrid | None:
    space = development.space
    srgb = convert(proxy.developed(development), space.to_srgb)
    corrected = networks.run(EXPOSURE_NETWORK, srgb.transpose(2, 0, 1)[None])[0][0].transpose(1, 2, 0).clip(0, 1)
    if np.abs(corrected - srgb[SAMPLE]).max() < _UNSEEN:
        return None
    # The fit sees a wide-gamut photo as the network did, clipped to sRGB; the grid carries over to the colours beyond.
    return fit_tone(convert(srgb, space.from_srgb), convert(corrected, space.from_srgb), proxy.visible)
