"""HEIC, through libheif. pi-heif decodes (LGPL); the encoder is in pillow-heif (GPL), which is the `heic` extra."""

import io
import re
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pi_heif

from photofix.files.codecs.common import GAIN_MAP_NOTE, VIDEO_NOTE, Model, Prepared, Request, Stored
from photofix.files.completeness import check_boxes
from photofix.files.depth import from_bits
from photofix.files.identify import file_type_brands
from photofix.files.photo import Compression, Metadata
from photofix.files.strips import convert_strips

DEFAULT_QUALITY = 60  # x265's rate factor 20
_SEQUENCE_BRANDS = {b"avis", b"hevc", b"hevx", b"msf1"}
_LONGEST_UNTILED, _TILE_SIZE = 4096, 1024  # hardware decoders take no larger frame


def read(file: BinaryIO, request: Request) -> Stored:
    image, stored = read_container(file.read(), request, "HEIC")
    borrowed = np.atleast_3d(np.asarray(image))  # libheif frees this memory with `image`, whoever still looks at it
    if "chroma" not in image.info and borrowed.shape[2] == 4 and not np.ptp(borrowed[..., :3], axis=2).any():
        borrowed = borrowed[..., 2:]  # grey with alpha, which comes spread over four channels
    samples = convert_strips(borrowed, lambda strip: from_bits(strip, image.info["bit_depth"]), borrowed.dtype)
    # libheif has turned the picture by the container's own properties. The EXIF orientation only echoes them.
    return replace(stored, samples=samples, model=Model.of(samples), orientation=1)


def read_container(data: bytes, request: Request, kind: str) -> tuple[Any, Stored]:
    """The undecoded picture of a HEIF container, which AVIF is too, and all about it but its samples."""
    brands = file_type_brands(data[:256])
    if brands & _SEQUENCE_BRANDS:
        raise request.refuse_many(f"an animated {kind}")
    check_boxes(data)
    _check_item_names(data)
    container = pi_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    if len(container) > 1:
        raise request.refuse_many(f"a multi-image {kind} of {len(container)} pictures")
    image = container[0]
    request.check_size(image.size[1], image.size[0])
    info, nclx = image.info, image.info.get("nclx_profile")
    notes = {
        GAIN_MAP_NOTE: b"tmap" in brands or any("gainmap" in name for name in info["aux"]),
        "the depth map was dropped": info["depth_images"],
        VIDEO_NOTE: re.search(rb"MotionPhoto(=[\"']|>)1", info.get("xmp", b"")),
    }
    return image, Stored(
        np.empty((0, 0, 3), np.uint8),
        Model.RGB,
        Metadata(info["exif"], info.get("xmp")),
        Compression(chroma=str(info.get("chroma", 444))),
        info.get("icc_profile"),
        (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
        premultiplied=image.premultiplied_alpha,
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _check_item_names(data: bytes) -> None:
    """pi-heif 1.4 crashes the process on an item whose type is not UTF-8."""
    start = data.find(b"iinf")
    entries = data[start : start - 4 + int.from_bytes(data[start - 4 : start])]
    for entry in re.finditer(rb"(?s)\0\0(..)infe([\2\3])", entries):
        box = entries[entry.start() : entry.start() + int.from_bytes(entry[1])]
        box[16 if entry[2] == b"\2" else 18 :].decode()  # raises a ValueError


def write(picture: Prepared, file: BinaryIO) -> None:
    """8 or 10 bits; lossless at quality 100."""
    import pillow_heif

    height, width, channels = picture.samples.shape
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1] + (";16" if picture.samples.dtype == np.uint16 else "")
    quality = picture.quality_keeping_alpha(DEFAULT_QUALITY)
    is_lossless = quality == 100
    pillow_heif.encode(
        mode,
        (width, height),
        picture.samples.data.cast("B"),
        file,
        quality=-1 if is_lossless else quality,
        chroma=444 if is_lossless else 422 if picture.original.chroma == "422" else 420,  # few devices show 4:4:4
        enc_params={"preset": "ultrafast"},
        tile_size=_TILE_SIZE if max(height, width) > _LONGEST_UNTILED else 0,
        icc_profile=picture.icc,
        exif=picture.metadata.exif and b"Exif\0\0" + picture.metadata.exif,
        xmp=picture.metadata.xmp,
        **({"matrix_coefficients": 0} if is_lossless and channels > 2 else {}),
    )
