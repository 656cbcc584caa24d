"""Turn a Correction into the shortest list of steps that takes a tile of pixels to its finished values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from photofix.backends.kernels import Array, Kernels
from photofix.colour.curves import srgb_to_linear
from photofix.colour.spaces import ColourSpace
from photofix.files.depth import to_depth, white_level
from photofix.pipeline.develop import Development
from photofix.pipeline.tone import ToneGrid, guide_of, places_of


class Box(NamedTuple):
    """Where a tile lies in the photo."""

    rows: slice
    columns: slice


Stage = Callable[[Array, Box], Array]


def chained(stages: Sequence[Stage]) -> Stage:
    def all_stages(tile: Array, box: Box) -> Array:
        for stage in stages:
            tile = stage(tile, box)
        return tile

    return all_stages


def developing(kernels: Kernels, development: Development, encoded: np.ndarray) -> list[Stage]:
    """From whole numbers to the working picture. `encoded` is the value, 0..1, that each whole number stands for."""
    ramp = greys(encoded)
    if development.transform is None:
        if development.keeps_values and development.photo.pixels.dtype.kind == "u":
            return [lambda tile, _: kernels.to_float(tile, float(encoded[1]))]
        return [_lookup(kernels, development.apply(ramp))]
    linear, matrix = development.before(ramp), development.transform.matrix
    steps = greys(whole_ramp(np.uint16))
    if len(encoded) == 256 or development.photo.sensor is not None:  # 16 bits of linear light hold all there is
        return [
            _lookup(kernels, to_depth(linear, np.uint16)),
            lambda tile, _: kernels.transform(tile, matrix, whole=True),
            _lookup(kernels, development.after(steps)),
        ]
    return [
        _lookup(kernels, linear),
        lambda tile, _: kernels.to_whole(kernels.root(kernels.transform(tile, matrix)), np.uint16),
        _lookup(kernels, development.after(steps**2)),
    ]


def toning(kernels: Kernels, tone: ToneGrid, shape: Sequence[int]) -> Stage:
    """On the working picture of a photo of `shape`."""
    grid, mix = kernels.upload(tone.affine_table), np.eye(3) + tone.mix
    down, across = places_of(shape[0]), places_of(shape[1])

    def stage(tile: Array, box: Box) -> Array:
        guide = kernels.peak(tile)
        if tone.highlight_luma:
            guide = guide_of(guide, kernels.luma(tile), tone.highlight_luma)
        offset, gain = kernels.slice_grid(grid, down[box.rows], across[box.columns], kernels.root(guide))
        return kernels.add_weighted(offset, kernels.transform(tile, mix), gain)

    return stage


def encoding(kernels: Kernels, space: ColourSpace, dtype: DTypeLike) -> list[Stage]:
    """From the working picture to samples of `dtype` in `space`."""
    if space.has_srgb_curve:
        return [lambda tile, _: kernels.to_whole(tile, dtype) if np.dtype(dtype).kind == "u" else tile.clip(0, 1)]
    table = to_depth(space.encode(srgb_to_linear(whole_ramp(np.uint16))), dtype)
    return [lambda tile, _: kernels.to_whole(tile, np.uint16), _lookup(kernels, table[:, None])]


def whole_ramp(dtype: DTypeLike) -> np.ndarray:
    """Every value of uint8 or uint16, as float32 with white at 1."""
    return np.linspace(0, 1, white_level(dtype) + 1, dtype=np.float32)


def greys(values: np.ndarray) -> np.ndarray:
    """(N, 3) from (N,), stored channel by channel: see `Development.apply`."""
    return np.tile(values, (3, 1)).T


def _lookup(kernels: Kernels, table: np.ndarray) -> Stage:
    if (table == table[:, :1]).all():  # as without a cast; one column is looked up in three fifths of the time
        table = table[:, :1]
    uploaded = kernels.upload(np.ascontiguousarray(table))
    return lambda tile, _: kernels.lookup(tile, uploaded)
