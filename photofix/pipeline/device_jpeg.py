"""Render and encode a JPEG on a CUDA device, strip by strip, so that only its bytes come back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from photofix.backends.devices import encodes_jpeg
from photofix.backends.kernels import kernels_for
from photofix.files.codecs.common import Strips
from photofix.files.formats import Format
from photofix.files.photo import Photo
from photofix.pipeline.correction import Correction
from photofix.pipeline.develop import Development, changes_nothing
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.render import tile_corrector
from photofix.pipeline.stages import Box
from photofix.settings import Runtime


def suits(photo: Photo, correction: Correction, format: Format, runtime: Runtime) -> bool:
    """Whether a photo that changes is to be written as JPEG, needs nothing else done for that, and the device can."""
    is_plain = (photo.pixels.dtype == np.uint8 or photo.sensor is not None) and not photo.is_grey
    is_wanted = format is Format.JPEG and is_plain and photo.alpha is None and encodes_jpeg(runtime)
    return is_wanted and not changes_nothing(photo, correction)


@contextmanager
def rendering(
    photo: Photo, correction: Correction, runtime: Runtime, proxy: Proxy | None = None
) -> Iterator[tuple[Photo, Strips]]:
    """For `write_photo`: the result without its pixels, and the strips that stand in for them."""
    from photofix.backends import nvjpeg

    kernels, development, shape = kernels_for(runtime), Development.of(photo, correction), photo.pixels.shape

    def encode(rows: slice, quality: int, chroma: str) -> bytes:
        values = correct(kernels.upload(photo.pixels[rows]), Box(rows, slice(0, shape[1])))
        return nvjpeg.encode(values, quality, chroma)

    with kernels.working():
        correct = tile_corrector(kernels, development, correction.tone, shape, np.uint8, proxy)
        result = replace(photo, pixels=np.empty(shape, np.uint8), space=development.space, sensor=None)
        yield result, Strips(encode, kernels.threads, runtime.tile**2 if runtime.tile else kernels.tile_pixels)
