"""Render a large photo straight into a JPEG encoder's planes, correcting colour no more finely than the file held it.

A 4:2:0 file has one colour for each block of 2 x 2 pixels, and a 4:2:2 file one for each pair. So each block's mean
goes through all the stages, and its pixels then differ from the result only as their lumas do, after the tone curve
of their place.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import cv2
import numpy as np
import simplejpeg

from photofix.backends.devices import rendering_device
from photofix.backends.opencv_kernels import OpenCVKernels, between_rows
from photofix.colour.curves import srgb_to_linear
from photofix.files.codecs.common import Strips
from photofix.files.formats import Format
from photofix.files.photo import Photo
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.render import tile_corrector
from photofix.pipeline.stages import Box, greys, whole_ramp
from photofix.pipeline.tone import LUMA, PLACES, TABLE_KNOTS, ToneGrid, places_of, tents
from photofix.settings import Device, Runtime

_LEAST_PIXELS = 6_000_000  # in a smaller photo, edges are sharper and there is little time to save
_SIDES = range(1024, 32767)  # a narrower photo has too tall strips, and OpenCV's remap takes no wider one
# A strip is cut into zones of a quarter of a tone cell at most. With 256 lumas each, they fill a 16-bit table.
_ZONES_DOWN, _ZONES_ACROSS = 4, 64


def suits(photo: Photo, correction: Correction, format: Format, runtime: Runtime) -> bool:
    """Whether a large photo with subsampled colour is to be toned on the CPU and written as JPEG."""
    height, width = photo.pixels.shape[:2]
    is_large = height * width >= _LEAST_PIXELS and height in _SIDES and width in _SIDES
    is_subsampled = photo.source is not None and photo.source.colour_block != (1, 1)
    is_plain = photo.pixels.dtype == np.uint8 and not photo.is_grey and photo.alpha is None
    is_wanted = format is Format.JPEG and correction.tone is not None
    return is_large and is_subsampled and is_plain and is_wanted and rendering_device(runtime) == Device.CPU


@contextmanager
def rendering(
    photo: Photo, correction: Correction, runtime: Runtime, proxy: Proxy | None = None
) -> Iterator[tuple[Photo, Strips]]:
    """For `write_photo`, which has each strip rendered as it comes to it. `photo` is left as it is."""
    assert photo.source and correction.tone
    height, width = photo.pixels.shape[:2]
    down, across = block = photo.source.colour_block
    kernels, development = OpenCVKernels(runtime.thread_count), Development.of(photo, correction)
    correct = tile_corrector(
        kernels, development, correction.tone, (-(-height // down), -(-width // across)), np.uint8, proxy
    )
    curves = _grey_curves(development, correction.tone)

    def strip(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The uint8 Y, Cb and Cr. An odd last row or column comes twice, to make whole blocks of colour."""
        pixels = photo.pixels[rows]
        if len(pixels) % down or width % across:
            pixels = cv2.copyMakeBorder(pixels, 0, len(pixels) % down, 0, width % across, cv2.BORDER_REPLICATE)
        means, top = _block_means(pixels, block), rows.start // down
        colour = correct(means, Box(slice(top, top + means.shape[0]), slice(0, means.shape[1])))
        block_luma, red, blue = cv2.split(cv2.cvtColor(colour, cv2.COLOR_RGB2YCrCb))

        table = _table(curves, rows, height)
        base = cv2.LUT(_zones(means.shape[:2], (1, 1)) + kernels.luma(means), table)
        base = cv2.subtract(block_luma, base, dtype=cv2.CV_32F)
        base = cv2.merge([base] * across).reshape(len(base), -1)
        own = cv2.LUT(_zones(means.shape[:2], block) + kernels.luma(pixels), table)
        luma = np.empty(own.shape, np.uint8)
        for line in range(down):
            cv2.add(own[line::down], base, luma[line::down], dtype=cv2.CV_8U)
        if across < down:  # a 4:2:2 photo on its side, which is written as 4:4:4
            return luma, cv2.resize(blue, luma.shape[::-1]), cv2.resize(red, luma.shape[::-1])
        return luma, blue, red

    def encode(rows: slice, quality: int, chroma: str) -> bytes:
        return simplejpeg.encode_jpeg_yuv_planes(*strip(rows), quality, fastdct=False)

    with kernels.working():
        yield photo, Strips(encode, kernels.threads)


def _block_means(pixels: np.ndarray, block: tuple[int, int]) -> np.ndarray:
    if block == (2, 1):  # four times as fast as resizing
        return cv2.addWeighted(pixels[::2], 0.5, pixels[1::2], 0.5, 0)
    return cv2.resize(pixels, None, fx=1 / block[1], fy=1 / block[0], interpolation=cv2.INTER_LINEAR)


def _grey_curves(development: Development, tone: ToneGrid) -> np.ndarray:
    """(PLACES, _ZONES_ACROSS, 256) float32: the luma, 0..255, that each grey ends with."""
    knots = np.linspace(0, 1, TABLE_KNOTS, dtype=np.float32) ** 2
    table = tone.affine_table
    toned = table[..., :3] @ LUMA + table[..., 3] * knots
    developed = development.apply(greys(whole_ramp(np.uint8))) @ LUMA
    working = toned @ tents(np.sqrt(developed) * (TABLE_KNOTS - 1), TABLE_KNOTS)
    encoded = 255 * development.space.encode(srgb_to_linear(working))
    return tents(places_of(_ZONES_ACROSS), PLACES).T @ encoded.astype(np.float32)


def _table(curves: np.ndarray, rows: slice, height: int) -> np.ndarray:
    """(65536,): the curves of a strip's zones, one after another."""
    middles = rows.start + (np.arange(_ZONES_DOWN) + 0.5) * (rows.stop - rows.start) / _ZONES_DOWN
    return between_rows(curves, places_of(height)[middles.astype(int)]).ravel()


@lru_cache(4)
def _zones(blocks: tuple[int, int], block: tuple[int, int]) -> np.ndarray:
    """uint16, for a strip of so many `blocks`: where in its table each pixel's curve starts."""
    rows, columns = (
        (np.arange(count) * zones // count).astype(np.uint16).repeat(side)
        for count, zones, side in zip(blocks, (_ZONES_DOWN, _ZONES_ACROSS), block, strict=True)
    )
    return rows[:, None] * (256 * _ZONES_ACROSS) + columns * 256
