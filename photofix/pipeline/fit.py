"""Fit a ToneGrid to what the exposure network did to the proxy.

The grid is fitted from coarse to fine, each round to what the rounds before left over. A place that never saw some
brightness thus takes its curve there from its surroundings, and at last from the whole frame.
"""

import cv2
import numpy as np

from photofix.colour.curves import LOWEST_WHITE
from photofix.pipeline.tone import (
    KNOTS,
    LIFT,
    LUMA,
    PLACES,
    SATURATION,
    TINT,
    TINT_AXES,
    ToneGrid,
    guide_of,
    lifted_gain,
    places_of,
    tents,
    tint_room,
)
from photofix.weights_folder import EXPOSURE_STRIDE

SAMPLE = np.s_[::EXPOSURE_STRIDE, ::EXPOSURE_STRIDE]  # the pixels that the network corrects
_ROUNDS = (1, 1, 4, 8, PLACES, PLACES)  # cells along a side
_MONOCHROME = 2 / 255  # the most that the channels of a black-and-white photo differ by, after compression
# Penalties on a step, in squared output error of one pixel: on its change from knot to knot, and on its size.
_BEND, _SIZE = 0.02, 0.002


def fit_tone(before: np.ndarray, after: np.ndarray, visible: np.ndarray | None = None) -> ToneGrid:
    """`before` is (H, W, 3) float32, sRGB-encoded, 0..1, and `after` is what became of its `SAMPLE`.

    `visible` is (H, W), each pixel's weight.
    """
    source, target = (np.ascontiguousarray(picture.transpose(2, 0, 1)) for picture in (before[SAMPLE], after))
    weight = np.ones_like(source[0]) if visible is None else visible[SAMPLE]
    is_monochrome = np.abs(source[:2] - source[1:]).max() < _MONOCHROME
    white, new_white = _whites(before, after)
    fit = _Fit((source / white).clip(0, 1), (target / new_white).clip(0, 1), weight, before.shape[:2])
    for places in _ROUNDS:
        fit.refine_brightness(places)
        if not is_monochrome:
            fit.refine_colour(places)
    return ToneGrid(fit.fields.astype(np.float16), fit.mix, fit.highlight_luma, white, white - new_white)


def _whites(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """The level of the whitest patch, before and after; 1 and 1 if no patch is white."""
    pictures = (before, after - before[SAMPLE])
    old, change = (cv2.resize(each, (32, 32), interpolation=cv2.INTER_AREA).reshape(-1, 3) for each in pictures)
    patch = old.min(axis=1).argmax()
    white = float(old[patch].min())
    if white < LOWEST_WHITE - 2 / 255:
        return 1.0, 1.0
    return white, min(white, max(float((old + change)[patch].min()), LOWEST_WHITE))


def _highlight_luma(source: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    """0 if the bright pixels were lifted, rising to 1 once they were brought down by a few levels."""
    bright = weight * (source.max(axis=0) > 0.8)
    drop = ((source - target).mean(axis=0) * bright).sum() / (bright.sum() + 1)
    return float(np.clip(drop / 0.02, 0, 1))


class _Fit:
    """Least squares by Gauss-Newton steps on one field at a time. Pictures are (3, h, w) here."""

    def __init__(self, source: np.ndarray, target: np.ndarray, weight: np.ndarray, frame: tuple[int, ...]) -> None:
        self.source, self.mixed, self.target, self.weight = source, source, target, weight
        self.highlight_luma = _highlight_luma(source, target, weight)
        self.guide = self._guide(source)
        self.knots = tents(np.sqrt(self.guide) * (KNOTS - 1), KNOTS)
        self.knot_pairs = self.knots * np.stack([self.knots, np.roll(self.knots, -1, axis=0)])
        self.down, self.across = (tents(places_of(side)[::EXPOSURE_STRIDE], PLACES) for side in frame)
        self.fields = np.zeros((4, KNOTS, PLACES, PLACES), np.float32)
        self.values = np.zeros((4, *self.guide.shape), np.float32)  # the fields, at each pixel
        self.mix = np.zeros((3, 3))

        # How the output answers to each field, taken at the target and so the same in every round.
        level = self._guide(target).clip(1e-3, 1 - 1e-3)
        guide = self.guide.clip(1e-3, 1 - 1e-3)
        self.by_lift = target * (1 - level) * (self.guide > 0)
        self.by_saturation = level / guide * (source - self.guide)
        self.by_tint = tint_room(level)
        self.lift_mass = self._mass((self.by_lift**2).sum(axis=0))
        self.saturation_mass = self._mass((self.by_saturation**2).sum(axis=0))
        self.tint_mass = self._mass(self.by_tint**2)

        # A gain of 20 is too far for a linear step, so the first is taken on the log-odds themselves.
        lift = np.log(level / (1 - level) * (1 - guide) / guide)
        self._step_lift(lift * self.by_lift**2, 1)

    def refine_brightness(self, places: int) -> None:
        self._step_lift(self.by_lift * self._error(), places)

    def refine_colour(self, places: int) -> None:
        self._step(SATURATION, (self.by_saturation * self._error()).sum(axis=0)[None], self.saturation_mass, places)
        self._step_mix()
        self._step(TINT, self.by_tint * _times(TINT_AXES, self._error()), self.tint_mass, places)

    def _guide(self, picture: np.ndarray) -> np.ndarray:
        return guide_of(picture.max(axis=0), np.tensordot(LUMA, picture, 1), self.highlight_luma)

    def _step_lift(self, pull: np.ndarray, places: int) -> None:
        self._step(LIFT, pull.sum(axis=0)[None], self.lift_mass, places)
        self.gain = lifted_gain(self.values[LIFT][0], self.guide)

    def _error(self) -> np.ndarray:
        level = self.gain * self.guide
        colour = self.gain * (1 + self.values[SATURATION]) * (self.mixed - self.guide)
        tint = _times(TINT_AXES.T, self.values[TINT] * tint_room(level))
        return self.target - (level + colour + tint).clip(0, 1)

    def _step(self, field: slice, pull: np.ndarray, mass: np.ndarray, places: int) -> None:
        spread = tents(places_of(PLACES, places), places)
        step = _solve_curves(spread @ mass @ spread.T, spread @ self._splat(pull, self.knots) @ spread.T)
        step = spread.T @ step @ spread
        self.fields[field] += step
        self.values[field] += np.einsum("fkhw,khw->fhw", self.down.T @ step @ self.across, self.knots)

    def _step_mix(self) -> None:
        chroma = (_times(TINT_AXES, self.source) * self.gain * (1 + self.values[SATURATION])).reshape(2, -1)
        weighted = chroma * self.weight.ravel()
        # The ridge keeps a frame of one hue from deciding what happens to every other.
        normal = weighted @ chroma.T
        step = np.linalg.solve(
            normal + (1 + 0.02 * normal.trace()) * np.eye(2), weighted @ self._error().reshape(3, -1).T
        )
        self.mix += step.T @ TINT_AXES
        self.mix -= self.mix.mean(axis=1, keepdims=True)
        self.mixed = self.source + _times(self.mix.astype(np.float32), self.source)

    def _mass(self, answer: np.ndarray) -> np.ndarray:
        """(2, KNOTS, PLACES, PLACES): each place's normal matrix, as its diagonal and the diagonal beside it."""
        return self._splat(answer[None], self.knot_pairs)

    def _splat(self, values: np.ndarray, knots: np.ndarray) -> np.ndarray:
        """(fields, h, w) values summed into (fields, KNOTS, PLACES, PLACES), by each pixel's share in `knots`."""
        return self.down @ (((values * self.weight)[:, None] * knots) @ self.across.T)


def _times(matrix: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Each pixel of a (channels, h, w) picture times `matrix`."""
    return (matrix @ picture.reshape(len(picture), -1)).reshape(-1, *picture.shape[1:])


def _solve_curves(mass: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """The steps (fields, KNOTS, P, P): one tridiagonal system a place, all solved together by Thomas's algorithm."""
    bend = _BEND + 0.01 * mass[0].mean(axis=0)
    diagonal, beside = mass[0] + 2 * bend + _SIZE, mass[1] - bend
    diagonal[[0, -1]] -= bend
    step = pull.copy()
    for knot in range(1, KNOTS):
        ratio = beside[knot - 1] / diagonal[knot - 1]
        diagonal[knot] -= ratio * beside[knot - 1]
        step[:, knot] -= ratio * step[:, knot - 1]
    step[:, -1] /= diagonal[-1]
    for knot in reversed(range(KNOTS - 1)):
        step[:, knot] = (step[:, knot] - beside[knot] * step[:, knot + 1]) / diagonal[knot]
    return step
