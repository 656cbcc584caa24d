"""The exposure correction as a bilateral grid: a tone curve, a saturation and a tint for each place in the frame.

After Chen et al., "Bilateral Guided Upsampling" (2016), with two changes. A pixel is looked up by its largest channel
(see `guide_of`), so that a lift rolls off before that channel clips. And the grid holds log-odds and not affine maps,
so that any multiple or mean of grids is again a curve from black to white. It becomes affine only to be rendered.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photofix.backends.kernels import Array
from photofix.colour.curves import LOWEST_WHITE

PLACES = 16  # cells along each side of the frame
KNOTS = 12  # brightness levels, evenly spaced in the square root of the guide
LIFT, SATURATION, TINT = slice(0, 1), slice(1, 2), slice(2, 4)  # the fields of the grid

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # Rec. 601
TINT_AXES = np.array([[0.7071, 0, -0.7071], [-0.4082, 0.8165, -0.4082]], np.float32)  # unit, and square to grey

TABLE_KNOTS = 65  # so that the affine pieces stay well within a level of the curves
_LEAST_SLOPE = 0.1  # no curve is flatter, so highlights and shadows keep their detail and their order
_MAX_LIFT = 6.0


@dataclass(frozen=True, eq=False)
class ToneGrid:
    """Acts on sRGB-encoded values, 0..1. With all numbers at zero it changes nothing."""

    fields: np.ndarray  # (4, KNOTS, PLACES, PLACES) float16: log-odds of the lift, added saturation, two tints
    mix: np.ndarray  # (3, 3), added to the identity to turn hues across the whole frame; rows sum to 0
    highlight_luma: float = 0.0  # 0..1: see `guide_of`
    white: float = 1.0  # the photo's own white, where the curves end
    white_drop: float = 0.0  # how much lower that comes out

    def scaled(self, strength: float) -> ToneGrid:
        return weighted_sum([self], [strength])

    @cached_property
    def affine_table(self) -> np.ndarray:
        """(PLACES, PLACES, TABLE_KNOTS, 4) float32: RGB offsets, then the gain on the mixed input."""
        depth = np.linspace(0, 1, TABLE_KNOTS, dtype=np.float32)
        guide = depth**2
        share = np.minimum(guide / self.white, 1)
        fields = np.tensordot(self.fields.astype(np.float32), tents(share**0.5 * (KNOTS - 1), KNOTS), axes=(1, 0))
        new_share = _rising(share * lifted_gain(fields[LIFT][0], share), share)
        new_white = max(self.white - self.white_drop, min(self.white, LOWEST_WHITE))
        level = new_white * new_share + np.maximum(guide - self.white, 0)
        gain = level / np.maximum(guide, guide[1])
        gain[..., 0] = gain[..., 1]
        gain *= np.maximum(1 + fields[SATURATION][0], 0)
        tint = np.tensordot(fields[TINT] * tint_room(new_share), TINT_AXES, axes=(0, 0))
        offset = (level - gain * guide)[..., None] + tint
        return np.concatenate([offset, gain[..., None]], axis=-1, dtype=np.float32)


def weighted_sum(grids: list[ToneGrid], weights: list[float]) -> ToneGrid:
    pairs, shares = list(zip(grids, weights, strict=True)), weights if any(weights) else None
    return ToneGrid(
        np.sum([weight * grid.fields.astype(np.float32) for grid, weight in pairs], axis=0).astype(np.float16),
        np.sum([weight * grid.mix for grid, weight in pairs], axis=0),
        float(np.average([grid.highlight_luma for grid in grids], weights=shares)),
        float(np.average([grid.white for grid in grids], weights=shares)),
        sum(weight * grid.white_drop for grid, weight in pairs),
    )


def guide_of(peak: Array, luma: Array, highlight_luma: float) -> Array:
    """The brightness that a pixel is looked up by, from planes of its largest channel and its luma.

    In blown highlights the largest channel is clipped and the detail lies in the others. So where highlights are being
    brought down, the guide leaves the largest channel as the pixel gets brighter, and ends below its luma.
    """
    return peak - (2 * highlight_luma) * (peak - luma) * luma * luma


def lifted_gain(lift: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """The gain that adds `lift` to the log-odds of `guide`: exp(lift) in the shadows, rolling off to white."""
    odds = np.exp(lift.clip(-_MAX_LIFT, _MAX_LIFT))
    return odds / (1 + (odds - 1) * guide)


def tint_room(level: np.ndarray) -> np.ndarray:
    """How much of a tint shows at an output level: none at black and none at white."""
    return level * (1 - level)


def tents(positions: np.ndarray, count: int) -> np.ndarray:
    """(count, *positions.shape) weights that interpolate linearly between nodes at 0, 1, ..., count - 1."""
    nodes = np.arange(count, dtype=np.float32).reshape(-1, *[1] * positions.ndim)
    return np.maximum(1 - np.abs(positions.clip(0, count - 1).astype(np.float32) - nodes), 0)


def places_of(length: int, places: int = PLACES) -> np.ndarray:
    """(length,) float32: where the centres of a side's pixels lie among the centres of the cells."""
    return ((np.arange(length) + 0.5) * places / length - 0.5).clip(0, places - 1).astype(np.float32)


def _rising(level: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """The curves (..., knots), mended wherever they are flatter than `_LEAST_SLOPE` or fall."""
    above = (level - _LEAST_SLOPE * guide).clip(0, 1 - _LEAST_SLOPE)
    raised = np.maximum.accumulate(above, axis=-1)
    lowered = np.minimum.accumulate(above[..., ::-1], axis=-1)[..., ::-1]
    return (raised + lowered) / 2 + _LEAST_SLOPE * guide
