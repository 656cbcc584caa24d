"""AVIF. No one library here does it all: libheif reads the container, Pillow its rotation, imagecodecs the pixels,
and OpenCV writes it, as the only one to take both 10 bits and metadata.
"""

import io
from dataclasses import replace
from typing import BinaryIO

import cv2
import numpy as np

from photofix.files.codecs.common import Model, Prepared, Request, Stored
from photofix.files.depth import from_bits, to_bits
from photofix.files.metadata.exif import Exif
from photofix.files.strips import convert_strips

DEFAULT_QUALITY = 85
_SPEED = 9  # of libaom's 0 to 10
_DEEP_BITS = 10


def read(file: BinaryIO, request: Request) -> Stored:
    from imagecodecs import avif_decode
    from PIL.AvifImagePlugin import AvifImageFile

    from photofix.files.codecs.heic import read_container

    data = file.read()
    image, stored = read_container(data, request, "AVIF")
    bits = image.info["bit_depth"]
    samples = np.atleast_3d(avif_decode(data, numthreads=cv2.getNumThreads()))
    if bits > 8:
        samples = convert_strips(samples, lambda strip: from_bits(strip, bits), np.uint16)
    # Pillow reports the container's rotation and mirroring, which overrule the file's own EXIF, as EXIF.
    turned = AvifImageFile(io.BytesIO(data)).info.get("exif")
    orientation = Exif.from_block(turned).orientation if turned else 1
    # libavif has already made the alpha straight.
    return replace(stored, samples=samples, model=Model.of(samples), orientation=orientation, premultiplied=False)


def write(picture: Prepared, file: BinaryIO) -> None:
    """8 or 10 bits; lossless at quality 100."""
    if not cv2.haveImageWriter(".avif"):
        raise ValueError("this build of OpenCV has no AVIF encoder")
    samples = picture.samples
    bits = 8 if samples.dtype == np.uint8 else _DEEP_BITS
    if bits > 8:
        samples = convert_strips(samples, lambda strip: to_bits(strip, bits), np.uint16)
    if samples.shape[2] > 1:
        samples = cv2.cvtColor(samples, cv2.COLOR_RGBA2BGRA if picture.has_alpha else cv2.COLOR_RGB2BGR)
    blocks = {
        cv2.IMAGE_METADATA_EXIF: picture.metadata.exif,
        cv2.IMAGE_METADATA_XMP: picture.metadata.xmp,
        cv2.IMAGE_METADATA_ICCP: picture.icc,
    }
    present = {kind: np.frombuffer(data, np.uint8) for kind, data in blocks.items() if data}
    quality = picture.quality_keeping_alpha(DEFAULT_QUALITY)
    options = [cv2.IMWRITE_AVIF_QUALITY, quality, cv2.IMWRITE_AVIF_DEPTH, bits, cv2.IMWRITE_AVIF_SPEED, _SPEED]
    is_done, data = cv2.imencodeWithMetadata(".avif", samples, list(present), list(present.values()), options)
    if not is_done:
        raise ValueError("the encoder refused the picture")
    file.write(data.data)
