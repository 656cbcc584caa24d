"""Render a large 4:2:0 JPEG faster, by correcting colour no more finely than the file can hold it.

Such a file has one colour for each 2 x 2 block of pixels. So each block's mean goes through all the stages, and its
four pixels then differ from the result only as their lumas do, after the tone curve of their place.
"""

import cv2
import numpy as np

from photofix.backends.opencv_kernels import OpenCVKernels
from photofix.colour.curves import srgb_to_linear
from photofix.files.formats import Format
from photofix.files.photo import Photo
from photofix.pipeline.develop import Development
from photofix.pipeline.stages import Box, Stage, whole_ramp
from photofix.pipeline.tone import LUMA, TABLE_KNOTS, ToneGrid, places_of, tents

BLOCK = 2
_LEAST_PIXELS = 6_000_000  # in a smaller photo, edges are sharper and there is little time to save


def suits(photo: Photo, format: Format) -> bool:
    """Whether `photo` came as a large 4:2:0 JPEG and will be written as one."""
    source, pixels = photo.source, photo.pixels
    if source is None or not source.format is format is Format.JPEG or source.compression.chroma != "420":
        return False
    return pixels.dtype == np.uint8 and not photo.is_grey and pixels.shape[0] * pixels.shape[1] >= _LEAST_PIXELS


def by_blocks(stages: list[Stage], development: Development, tone: ToneGrid) -> Stage:
    """One stage from uint8 to uint8, for tiles that start on a block. `stages` work on the picture of block means."""
    kernels, curves = OpenCVKernels(threads=1), _grey_curves(development, tone)
    down, across = (places_of(side) for side in development.photo.pixels.shape[:2])
    roots = np.sqrt(whole_ramp(np.uint8))

    def stage(tile: np.ndarray, box: Box) -> np.ndarray:
        height, width = tile.shape[:2]
        if height % BLOCK or width % BLOCK:
            tile = cv2.copyMakeBorder(tile, 0, height % BLOCK, 0, width % BLOCK, cv2.BORDER_REPLICATE)
        means = colour = cv2.resize(tile, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)
        blocks = Box(*(slice(side.start // BLOCK, -(-side.stop // BLOCK)) for side in box))
        for inner in stages:
            colour = inner(colour, blocks)
        rows, columns = down[box.rows], across[box.columns]
        depth = kernels.root(kernels.luma(kernels.to_float(means, 1 / 255)))
        mean_luma = kernels.slice_curves(curves, rows[::BLOCK], columns[::BLOCK], depth)
        colour = cv2.scaleAdd(colour, 255, kernels.spread(-mean_luma))
        colour = cv2.resize(colour, None, fx=BLOCK, fy=1, interpolation=cv2.INTER_NEAREST)[:, :width]

        depth = cv2.LUT(kernels.luma(tile[:height, :width]), roots)
        luma, result = kernels.slice_curves(curves, rows, columns, depth), np.empty((height, width, 3), np.uint8)
        for first in range(min(BLOCK, height)):
            lines = kernels.spread(luma[first::BLOCK])
            cv2.add(lines, colour[: len(lines)], result[first::BLOCK], dtype=cv2.CV_8U)
        return result

    return stage


def _grey_curves(development: Development, tone: ToneGrid) -> np.ndarray:
    """(P, P, knots): the luma, 0..255, that greys end with, at knots evenly spaced in the root of their own."""
    knots = np.linspace(0, 1, TABLE_KNOTS, dtype=np.float32) ** 2
    table = tone.affine_table()
    toned = table[..., :3] @ LUMA + table[..., 3] * knots
    developed = development.apply(np.repeat(knots[:, None], 3, axis=1)) @ LUMA
    working = toned @ tents(np.sqrt(developed) * (TABLE_KNOTS - 1), TABLE_KNOTS)
    return 255 * development.space.encode(srgb_to_linear(working))
