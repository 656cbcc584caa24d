"""One look over many photos: the mean of corrections, and a time-lapse without flicker."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from photofix.pipeline.correction import Correction
from photofix.pipeline.tone import weighted_sum

_MAX_SHIFT = np.log(4)  # two stops from its neighbours, a frame is another scene and not flicker


def blend(own: Correction, corrections: Sequence[Correction], weights: Sequence[float]) -> Correction:
    """The weighted mean of `corrections`, for the photo that `own` was decided on. All are from one camera."""
    shares = np.divide(weights, np.sum(weights))
    light = np.exp(shares @ np.log([correction.illuminant for correction in corrections]))
    red, green, blue = (light / np.linalg.norm(light)).tolist()
    toned = [(other.tone, float(share)) for other, share in zip(corrections, shares, strict=True) if other.tone]
    tone = weighted_sum([grid for grid, _ in toned], [share for _, share in toned]) if toned else None
    stops = float(shares @ [correction.stops for correction in corrections])
    return replace(own, balance=replace(own.balance, illuminant=(red, green, blue)), tone=tone, stops=stops)


def steady(corrections: Sequence[Correction], smoothing: float = 4.0) -> list[Correction]:
    """The corrections of consecutive frames, smoothed by a Gaussian `smoothing` frames wide.

    Smoothing the corrections alone would pass the camera's own flicker through, so each frame's levels are first moved
    to those of its neighbours. A change of camera, or between RAW and rendered files, starts a new run.
    """
    runs = (list(run) for _, run in groupby(corrections, key=lambda correction: correction.balance.xyz_to_camera))
    return [_steadied(run, index, smoothing) for run in runs for index in range(len(run))]


def _steadied(run: list[Correction], index: int, smoothing: float) -> Correction:
    reach = int(3 * smoothing)
    near = range(max(index - reach, 0), min(index + reach + 1, len(run)))
    weights = [float(np.exp(-0.5 * ((frame - index) / smoothing) ** 2)) for frame in near]
    own, window = run[index], run[near.start : near.stop]
    blended = blend(own, window, weights)
    if own.levels is None:
        return blended
    wanted = np.average([(other.levels or own.levels).measured for other in window], axis=0, weights=weights)
    shift = (wanted - own.levels.measured).clip(-_MAX_SHIFT, _MAX_SHIFT) * own.balance.strength
    return replace(blended, levels=replace(own.levels, shift=shift))
