"""JPEG, through libjpeg-turbo."""

import io
import re
import struct
from contextlib import suppress
from functools import cache, partial
from typing import BinaryIO

import numpy as np
import simplejpeg

from photofix.cores import available_cores
from photofix.errors import CUT_SHORT
from photofix.files.canvas import MOST_BYTES
from photofix.files.codecs.common import GAIN_MAP_NOTE, VIDEO_NOTE, Model, Prepared, Request, Stored, Strips
from photofix.files.codecs.jpeg_markers import END, SCAN, START, Frame, segment
from photofix.files.codecs.jpeg_segments import MULTI_PICTURE, QUANTISATION, RESTART_INTERVAL, Header, metadata_segments
from photofix.files.depth import from_bits
from photofix.files.metadata.ifd import Structure
from photofix.files.photo import Compression
from photofix.files.strips import map_strips, rows_for

DEFAULT_QUALITY = 95
LEAST_QUALITY = 90  # for a coarse JPEG too, or its flaws would double

_BASELINE, _EXTENDED, _LOSSLESS, _JFIF = 0xC0, 0xC1, 0xC3, 0xE0
_MODELS = {1: (Model.GREY, "GRAY"), 3: (Model.RGB, "RGB"), 4: (Model.CMYK, "CMYK")}
_MOST_PADDING = 4096  # bytes that cameras leave after the pixels; more is the trace of damage
_GAIN_MAP_SIGNS = (b"ns.adobe.com/hdr-gain-map/", b"aux:hdrgainmap", b"urn:iso:std:iso:ts:21496")
_PICTURE_LIST, _MULTI_FRAME_CLASS = 0xB002, 2  # CIPA DC-007
_MOST_BLOCKS = 65535  # between restart markers


def read(file: BinaryIO, request: Request) -> Stored:
    header = Header.read(file)
    frame = header.frame
    request.check_size(frame.height, frame.width)
    if len(frame.sampling) not in _MODELS:
        raise ValueError(f"it has {len(frame.sampling)} colour components")
    model, colourspace = _MODELS[len(frame.sampling)]
    file.seek(0)
    data = file.read()
    samples = _decode(data, header, colourspace, request)
    if model is Model.CMYK:
        np.invert(samples, out=samples)  # Photoshop stores white as full values, and everyone follows it
    metadata = header.metadata
    return Stored(
        samples,
        model,
        metadata,
        Compression(jpeg_quality=_quality(header), chroma=_chroma(frame)),
        header.icc,
        full_size=(frame.height, frame.width),
        notes=_left_behind(data, header, metadata.xmp or b""),
    )


def _decode(data: bytes, header: Header, colourspace: str, request: Request) -> np.ndarray:
    """Strictly, as a lenient decoder fills in what is missing with grey; but past the quirks that harm no pixel."""
    frame, at_least = header.frame, request.at_least
    # Only halves, quarters and eighths are quicker to decode than the whole.
    factor = next((f for f in (8, 4, 2) if at_least and min(frame.height, frame.width) >= f * at_least), 1)
    height, width = (-(-side // factor) if factor > 1 else 0 for side in (frame.height, frame.width))
    if frame.bits != 8 or frame.marker == _LOSSLESS:
        return _decode_unusual(data, header)
    canvas = request.canvas(frame.samples) if request.canvas and 0 < frame.samples <= MOST_BYTES else None
    decode = partial(simplejpeg.decode_jpeg, colorspace=colourspace, min_height=height, min_width=width, buffer=canvas)
    with suppress(ValueError):
        return decode(data)
    tidied = _tidied(data, header)
    try:
        return decode(tidied)
    except ValueError as error:
        if "subsampling" in str(error):
            return _decode_unusual(data, header)
        padding = re.search(r"(\d+) extraneous bytes before marker 0xd9", str(error))
        if padding and int(padding[1]) <= _MOST_PADDING:
            return decode(tidied, strict=False)
        raise


def _tidied(data: bytes, header: Header) -> bytes:
    """Mend stray bytes in the header, the scan parameters that some phones get wrong, and a missing end marker."""
    is_sequential = header.frame.marker in (_BASELINE, _EXTENDED)
    segments = (
        segment(marker, body[:-3] + b"\0\x3f\0" if marker == SCAN and is_sequential else body)
        for marker, body in header.segments
        if marker != _JFIF
    )
    # A progressive file would pass for whole with its last scans missing.
    return b"".join([START, *segments, memoryview(data)[header.size :], END if is_sequential else b""])


def _decode_unusual(data: bytes, header: Header) -> np.ndarray:
    """12 bits, lossless, or rare chroma sampling, which simplejpeg does not offer."""
    from imagecodecs import jpeg8_decode

    if data.find(END, header.size) < 0:
        raise ValueError(CUT_SHORT)
    return from_bits(np.atleast_3d(jpeg8_decode(data)), header.frame.bits)


def _left_behind(data: bytes, header: Header, xmp: bytes) -> tuple[str, ...]:
    """Notes on what follows the main picture in the file. A camera's large preview is not worth one."""
    notes = []
    if index := header.find(*MULTI_PICTURE):
        if any(sign in data for sign in _GAIN_MAP_SIGNS):
            notes.append(GAIN_MAP_NOTE)
        if _has_other_views(index[0]):
            notes.append("only the first view of this multi-picture (MPO) file was kept")
    if re.search(rb"(MotionPhoto|MicroVideo)(=[\"']|>)1", xmp) or b"MotionPhoto_Data" in data[-1 << 12 :]:
        notes.append(VIDEO_NOTE)
    return tuple(notes)


def _has_other_views(index: bytes) -> bool:
    try:
        structure = Structure(io.BytesIO(index))
        pictures = structure.directory(structure.first)[0][_PICTURE_LIST].data
        kinds = [kind for (kind,) in struct.iter_unpack(structure.order + "I12x", pictures)]
    except ValueError, KeyError, struct.error:
        return False
    return any(kind >> 16 & 0xFF == _MULTI_FRAME_CLASS for kind in kinds[1:])


def _chroma(frame: Frame) -> str:
    if len(frame.sampling) != 3:
        return "444"
    across, down = (frame.sampling[0][axis] >= 2 * max(f[axis] for f in frame.sampling[1:]) for axis in (0, 1))
    return "420" if across and down else "422" if across else "444"


def _quantisation_tables(header: Header) -> list[np.ndarray]:
    tables = {}
    for data in header.find(QUANTISATION):
        while len(data) >= (size := 129 if data[:1] >= b"\x10" else 65):
            tables[data[0] & 15] = np.frombuffer(data[1:size], ">u2" if size == 129 else np.uint8)
            data = data[size:]
    return [tables[number] for number in sorted(tables)]


@cache
def _standard_tables() -> np.ndarray:
    """(100, 2, 64): libjpeg's luma and chroma tables for each quality from 1, which scale those of quality 50."""
    sample = simplejpeg.encode_jpeg(np.zeros((8, 8, 3), np.uint8), 50)
    base = np.array(_quantisation_tables(Header.read(io.BytesIO(sample))), int)
    quality = np.arange(1, 101)[:, None, None]
    return ((base * np.where(quality < 50, 5000 // quality, 200 - 2 * quality) + 50) // 100).clip(1, 255)


def _quality(header: Header) -> int:
    """The lowest quality at which no step of libjpeg's tables is coarser than the file's."""
    tables = _quantisation_tables(header)
    if not tables:
        return 100
    chroma = np.min(tables[1:] or tables, axis=0) if len(header.frame.sampling) > 1 else np.full(64, 255)
    is_fine_enough = (_standard_tables() <= np.maximum([tables[0], chroma], 1)).all(axis=(1, 2))
    return int(is_fine_enough.argmax()) + 1


def write(picture: Prepared, file: BinaryIO) -> None:
    """Encode strips on all cores and join them with restart markers: the same pixels as one pass would give."""
    height, width, channels = picture.samples.shape
    original = picture.original
    quality = picture.quality or max(original.jpeg_quality or DEFAULT_QUALITY, LEAST_QUALITY)
    colourspace, chroma = ("GRAY", "Gray") if channels == 1 else ("RGB", original.chroma)
    block_height, block_width = {"420": (16, 16), "422": (8, 16)}.get(chroma, (8, 8))

    def encode(rows: slice, quality: int, chroma: str) -> bytes:
        return simplejpeg.encode_jpeg(picture.samples[rows], quality, colourspace, chroma, fastdct=False)

    strips = picture.strips or Strips(encode, available_cores())
    blocks_across = -(-width // block_width)
    blocks_down = min(max(rows_for(width, strips.pixels) // block_height, 1), _MOST_BLOCKS // blocks_across)
    blocks_in_strip = blocks_down * blocks_across

    file.writelines([START, *metadata_segments(picture.metadata, picture.icc)])
    encoded = map_strips(
        lambda rows: strips.encode(rows, quality, chroma), height, blocks_down * block_height, strips.threads
    )
    for index, strip in enumerate(encoded):
        if index == 0:
            header = Header.read(io.BytesIO(strip))  # the others differ from it in their height alone
            file.writelines(_tables_for_whole(header, height, width, blocks_in_strip))
        else:
            file.write(bytes([0xFF, 0xD0 + (index - 1) % 8]))
        file.write(memoryview(strip)[header.size : -len(END)])
    file.write(END)


def _tables_for_whole(first_strip: Header, height: int, width: int, restart_interval: int) -> list[bytes]:
    segments = []
    for marker, data in first_strip.segments:
        if marker == _BASELINE:
            data = data[:1] + struct.pack(">HH", height, width) + data[5:]
        if marker == SCAN and height > first_strip.frame.height:
            segments.append(segment(RESTART_INTERVAL, restart_interval.to_bytes(2)))
        if marker < 0xE0:
            segments.append(segment(marker, data))
    return segments
