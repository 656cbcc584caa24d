"""Fit a Photo to what a format can hold, and say what that costs."""

import re
from dataclasses import replace

import numpy as np

from photofix.colour import icc
from photofix.colour.curves import SRGB_CURVE
from photofix.colour.spaces import ColourSpace
from photofix.files.codecs.common import Prepared
from photofix.files.codecs.jpeg_segments import MOST_EXIF_BYTES
from photofix.files.depth import to_depth, to_float, white_level
from photofix.files.formats import Format
from photofix.files.metadata.exif import Exif
from photofix.files.photo import Compression, Metadata, Photo
from photofix.files.strips import convert_strips

_MAY_BE_STALE = re.compile(rb"(?i)gain-?map|MotionPhoto|MicroVideo|Thumbnails|Orientation\W+[2-8]")


def prepare(photo: Photo, format: Format, quality: int | None, strip_metadata: bool) -> tuple[Prepared, list[str]]:
    notes: list[str] = []
    source = photo.source
    # A TIFF that came with premultiplied alpha gets it back, which restores its very numbers.
    premultiplied = bool(source and source.premultiplied and source.format is format is Format.TIFF)
    samples, space = _fit_pixels(photo, format, premultiplied, notes)
    recoloured = space is not photo.space or bool(source and source.recoloured)
    metadata = Metadata() if strip_metadata else _fit_metadata(photo, format, space if recoloured else None, notes)

    model = icc.GREY if samples.shape[2] < 3 else icc.RGB
    profile = space.icc if space.icc and icc.profile_model(space.icc) == model else None
    # Untagged sRGB stays untagged, except in floats, which would then be taken for linear.
    if profile is None and (space.icc or recoloured or not space.is_srgb or samples.dtype.kind == "f"):
        profile = icc.build_profile(space, model)
    original = source.compression if source else Compression(lossless=True)
    return Prepared(samples, profile, metadata, quality, original, premultiplied), notes


def _fit_pixels(photo: Photo, format: Format, premultiply: bool, notes: list[str]) -> tuple[np.ndarray, ColourSpace]:
    pixels, alpha, space = photo.pixels, photo.alpha, photo.space
    dtype = pixels.dtype
    if not format.is_deep:
        dtype = np.dtype(np.uint8)
    elif dtype.kind == "f" and format is not Format.TIFF:
        dtype = np.dtype(np.uint16)

    # Linear light would band in the shadows once floats become integers, or 16 bits become 10 or 8.
    loses_depth = dtype != pixels.dtype or (dtype == np.uint16 and format in (Format.AVIF, Format.HEIC))
    if loses_depth and space.decode(np.array(0.5)) > 0.4:
        space = ColourSpace("sRGB curve with the original primaries", SRGB_CURVE, space.to_srgb)
        pixels = convert_strips(pixels, lambda s: to_depth(space.encode(photo.space.decode(to_float(s))), dtype), dtype)
    elif dtype != pixels.dtype:
        pixels = convert_strips(pixels, lambda strip: to_depth(strip, dtype), dtype)

    if photo.is_grey and (format is Format.WEBP or (format is Format.AVIF and alpha is not None)):
        pixels = pixels.repeat(3, axis=2)  # neither encoder takes such grey
    if alpha is None:
        return np.ascontiguousarray(pixels), space
    if format is Format.JPEG and alpha.min() >= white_level(alpha.dtype):
        return np.ascontiguousarray(pixels), space
    samples = np.dstack([pixels, to_depth(alpha, dtype)])
    if format is Format.JPEG:
        notes.append("JPEG has no transparency, so the picture was laid on white")
        samples = convert_strips(samples, _on_white, dtype, pixels.shape[2])
    elif premultiply:
        samples = convert_strips(samples, _premultiplied, dtype)
    return samples, space


def _on_white(samples: np.ndarray) -> np.ndarray:
    colour, alpha = np.split(to_float(samples), [-1], axis=2)
    return to_depth(colour * alpha + 1 - alpha, samples.dtype)


def _premultiplied(samples: np.ndarray) -> np.ndarray:
    floats = to_float(samples)
    floats[..., :-1] *= floats[..., -1:]
    return to_depth(floats, samples.dtype)


def _fit_metadata(photo: Photo, format: Format, new_space: ColourSpace | None, notes: list[str]) -> Metadata:
    """`new_space` is given if the pixels are no longer in the space that the metadata speaks of."""
    metadata = photo.metadata
    iptc = metadata.iptc if format in (Format.WEBP, Format.AVIF, Format.HEIC) else None
    return replace(
        metadata,
        exif=_fit_exif(metadata.exif, photo, format, new_space, notes) if metadata.exif else None,
        xmp=_fit_xmp(photo, format, iptc, new_space is not None, notes) if metadata.xmp or iptc else None,
    )


def _fit_exif(
    block: bytes, photo: Photo, format: Format, new_space: ColourSpace | None, notes: list[str]
) -> bytes | None:
    exif = Exif.from_block(block).upright(*photo.pixels.shape[:2])
    if new_space:
        exif = exif.recoloured(new_space.is_srgb)
    if format is Format.JPEG and len(exif.to_block()) > MOST_EXIF_BYTES:
        exif, dropped = exif.within(MOST_EXIF_BYTES)
        if not (photo.source and photo.source.format is Format.RAW):  # whose maker notes are rarely small enough
            notes.append(f"JPEG holds 64 kB of EXIF, so {dropped} had to be dropped")
    return exif.to_block() if exif else None


def _fit_xmp(photo: Photo, format: Format, iptc: bytes | None, recoloured: bool, notes: list[str]) -> bytes | None:
    from photofix.files.metadata import xmp  # the XML parser takes 10 ms to import

    try:
        packet = xmp.Packet(photo.metadata.xmp)
    except ValueError:
        original = photo.metadata.xmp or b""
        if len(original) < 60_000 and not _MAY_BE_STALE.search(original):
            return original  # lenient readers get as much out of it as before
        notes.append("the XMP packet is damaged, so it was dropped")
        return None
    packet.remove(xmp.LEFT_BEHIND)
    if recoloured:
        packet.remove(xmp.OLD_COLOUR)
    if photo.source and photo.source.format is Format.RAW:
        packet.remove(xmp.RAW_SETTINGS)
    if photo.metadata.exif and (orientation := Exif.from_block(photo.metadata.exif).orientation) != 1:
        packet.turn_regions(orientation)
    height, width = photo.pixels.shape[:2]
    facts = {
        "tiff:Orientation": 1, "tiff:ImageWidth": width, "tiff:ImageLength": height, "exif:PixelXDimension": width,
        "exif:PixelYDimension": height, "dc:format": f"image/{format.name.lower()}",
    }  # fmt: skip
    for name, value in facts.items():
        packet.update(name, value)
    if iptc:
        packet.add_iptc(iptc)
    return packet.to_bytes()
