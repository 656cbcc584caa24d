"""Apply a Correction at full size, tile by tile. A pixel's result does not depend on which tile it falls in."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from photofix.backends.kernels import Kernels, kernels_for
from photofix.backends.opencv_kernels import OpenCVKernels
from photofix.errors import UsageError
from photofix.files.depth import to_depth
from photofix.files.photo import Photo
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development
from photofix.pipeline.half_colour import BLOCK, by_blocks
from photofix.pipeline.noise import calming
from photofix.pipeline.stages import Box, developing, encoding, toning, whole_ramp
from photofix.settings import Runtime

_MAX_ROWS, _MAX_COLUMNS = 1024, 16384  # OpenCV's remap takes no side of 32767, and its tables are 16 rows a row


def render(
    photo: Photo,
    correction: Correction,
    runtime: Runtime | None = None,
    *,
    dtype: DTypeLike | None = None,
    in_place: bool = False,
    half_colour: bool = False,
) -> Photo:
    """The corrected photo, in its own colour space (sRGB for RAW) and with samples of `dtype` (its own by default).

    `in_place` lets the result take the memory of `photo`, which must not be used afterwards.
    `half_colour` allows the shortcut of that name, for a photo that it `suits`.
    """
    runtime = runtime or Runtime()
    return render_with(kernels_for(runtime), photo, correction, runtime.tile, dtype, in_place, half_colour)


def render_with(
    kernels: Kernels,
    photo: Photo,
    correction: Correction,
    tile: int | None = None,
    dtype: DTypeLike | None = None,
    in_place: bool = False,
    half_colour: bool = False,
) -> Photo:
    if correction.balance.is_raw != (photo.sensor is not None):
        raise UsageError("a correction fits RAW files or rendered photos, not both", "decide on this photo itself")
    pixels = photo.pixels
    dtype = np.dtype(dtype or pixels.dtype)
    development = Development.of(photo, correction)
    if development.is_identity and correction.tone is None:
        return replace(photo, pixels=to_depth(pixels if in_place else pixels.copy(), dtype))

    is_float = pixels.dtype.kind == "f"
    encoded = whole_ramp(np.uint16) ** 2 if is_float else whole_ramp(pixels.dtype)
    tone = correction.tone
    block = BLOCK if half_colour and tone and isinstance(kernels, OpenCVKernels) else 1
    stages = developing(kernels, development, encoded) + calming(kernels, development, tone, block)
    if tone:
        stages.append(toning(kernels, tone, [-(-side // block) for side in pixels.shape[:2]]))
    stages += encoding(kernels, development.space, dtype if block == 1 else np.float32)
    if tone and block > 1:
        stages = [by_blocks(stages, development, tone)]
    result = pixels if in_place and dtype == pixels.dtype else np.empty(pixels.shape, dtype)

    def render_tile(box: Box) -> None:
        source = pixels[box]
        whole = to_depth(np.sqrt(np.nan_to_num(source).clip(0, 1)), np.uint16) if is_float else source
        values = kernels.upload(np.repeat(whole, 3, axis=2) if photo.is_grey else whole)
        for stage in stages:
            values = stage(values, box)
        finished = kernels.download(values, dtype)[..., : pixels.shape[2]]
        if is_float and dtype.kind == "f":
            finished = finished + (source - encoded[whole])  # what tables cannot hold: finer steps, and all past white
        result[box] = finished

    with kernels.working(), ThreadPoolExecutor(kernels.threads) as pool:
        for _ in pool.map(render_tile, _boxes(pixels.shape, tile, kernels.tile_pixels, block)):
            pass
    return replace(photo, pixels=result, space=development.space, sensor=None)


def _boxes(shape: tuple[int, ...], tile: int | None, tile_pixels: int, block: int) -> list[Box]:
    """Squares of side `tile`, else strips of about `tile_pixels`, contiguous in memory; of whole blocks."""
    height, width = shape[:2]
    columns = min(tile or width, _MAX_COLUMNS)
    rows = min(tile or max(tile_pixels // columns, 1), _MAX_ROWS)
    rows, columns = rows + rows % block, columns + columns % block
    return [
        Box(slice(top, min(top + rows, height)), slice(left, min(left + columns, width)))
        for top in range(0, height, rows)
        for left in range(0, width, columns)
    ]
