"""Apply a Correction at full size, tile by tile. A pixel's result does not depend on which tile it falls in."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from photofix.backends.kernels import Kernels, kernels_for
from photofix.files.depth import to_depth
from photofix.files.photo import Photo
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development, changes_nothing
from photofix.pipeline.noise import calming
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.stages import Box, Stage, chained, developing, encoding, toning, whole_ramp
from photofix.pipeline.tone import ToneGrid
from photofix.settings import Runtime

_MAX_ROWS, _MAX_COLUMNS = 1024, 16384  # OpenCV's remap takes no side of 32767, and its tables are 16 rows a row


def render(
    photo: Photo,
    correction: Correction,
    runtime: Runtime | None = None,
    *,
    dtype: DTypeLike | None = None,
    in_place: bool = False,
    proxy: Proxy | None = None,
) -> Photo:
    """The corrected photo, in its own colour space (sRGB for RAW) and with samples of `dtype` (its own by default).

    `in_place` lets the result take the memory of `photo`, which must not be used afterwards.
    The `proxy` that it was decided on saves some time.
    """
    runtime = runtime or Runtime()
    return render_with(kernels_for(runtime), photo, correction, runtime.tile, dtype, in_place, proxy)


def render_with(
    kernels: Kernels,
    photo: Photo,
    correction: Correction,
    tile: int | None = None,
    dtype: DTypeLike | None = None,
    in_place: bool = False,
    proxy: Proxy | None = None,
) -> Photo:
    pixels = photo.pixels
    dtype = np.dtype(dtype or pixels.dtype)
    if changes_nothing(photo, correction):
        return replace(photo, pixels=to_depth(pixels if in_place else pixels.copy(), dtype))

    is_float, encoded = pixels.dtype.kind == "f", _encoded(pixels.dtype)
    development = Development.of(photo, correction)
    correct = tile_corrector(kernels, development, correction.tone, pixels.shape, dtype, proxy)
    result = pixels if in_place and dtype == pixels.dtype else np.empty(pixels.shape, dtype)

    def render_tile(box: Box) -> None:
        source = pixels[box]
        whole = to_depth(np.sqrt(np.nan_to_num(source).clip(0, 1)), np.uint16) if is_float else source
        values = kernels.upload(np.repeat(whole, 3, axis=2) if photo.is_grey else whole)
        finished = kernels.download(correct(values, box), dtype)[..., : pixels.shape[2]]
        if is_float and dtype.kind == "f":
            finished = finished + (source - encoded[whole])  # what tables cannot hold: finer steps, and all past white
        result[box] = finished

    with kernels.working(), ThreadPoolExecutor(kernels.threads) as pool:
        for _ in pool.map(render_tile, _boxes(pixels.shape, tile, kernels.tile_pixels)):
            pass
    return replace(photo, pixels=result, space=development.space, sensor=None)


def tile_corrector(
    kernels: Kernels,
    development: Development,
    tone: ToneGrid | None,
    shape: Sequence[int],
    dtype: DTypeLike,
    proxy: Proxy | None = None,
) -> Stage:
    """From whole numbers to samples of `dtype`, for tiles of the photo at the size `shape`."""
    stages = developing(kernels, development, _encoded(development.photo.pixels.dtype))
    stages += calming(kernels, development, tone, shape, proxy)
    if tone:
        stages.append(toning(kernels, tone, shape))
    return chained(stages + encoding(kernels, development.space, dtype))


def _encoded(dtype: np.dtype) -> np.ndarray:
    """The value, 0..1, that each whole number stands for. Floats are held as their roots, in 16 bits."""
    return whole_ramp(np.uint16) ** 2 if dtype.kind == "f" else whole_ramp(dtype)


def _boxes(shape: tuple[int, ...], tile: int | None, tile_pixels: int) -> list[Box]:
    """Squares of side `tile`, else strips of about `tile_pixels`, contiguous in memory."""
    height, width = shape[:2]
    columns = min(tile or width, _MAX_COLUMNS)
    rows = min(tile or max(tile_pixels // columns, 1), _MAX_ROWS)
    return [
        Box(slice(top, min(top + rows, height)), slice(left, min(left + columns, width)))
        for top in range(0, height, rows)
        for left in range(0, width, columns)
    ]
