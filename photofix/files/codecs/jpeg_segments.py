"""The header of a JPEG file, and the metadata in its segments."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from photofix.files.codecs.jpeg_markers import Frame, Segments, read_segments, segment
from photofix.files.metadata.exif import PREFIX as EXIF_PREFIX
from photofix.files.metadata.iptc import join_resources, split_resources
from photofix.files.photo import Metadata

QUANTISATION, RESTART_INTERVAL, _COMMENT = 0xDB, 0xDD, 0xFE
_MOST_BYTES = 65533

# Each kind of application segment: its marker, and the signature that its data starts with.
_JFIF = (0xE0, b"JFIF\0")
_EXIF = (0xE1, EXIF_PREFIX)
_XMP = (0xE1, b"http://ns.adobe.com/xap/1.0/\0")
_XMP_EXTENSION = (0xE1, b"http://ns.adobe.com/xmp/extension/\0")
_ICC = (0xE2, b"ICC_PROFILE\0")
_PHOTOSHOP = (0xED, b"Photoshop 3.0\0")
MULTI_PICTURE = (0xE2, b"MPF\0")

MOST_EXIF_BYTES = _MOST_BYTES - len(EXIF_PREFIX)


@dataclass(frozen=True)
class Header:
    """The segments up to and including the first scan's, as (marker, data), and where the coded pixels begin."""

    segments: Segments
    size: int

    @classmethod
    def read(cls, file: BinaryIO) -> Header:
        return cls(read_segments(file), file.tell())

    def find(self, marker: int, signature: bytes = b"") -> list[bytes]:
        """The data after the signature, of every segment of one kind."""
        return [
            data[len(signature) :] for found, data in self.segments if found == marker and data.startswith(signature)
        ]

    @property
    def frame(self) -> Frame:
        return Frame.of(self.segments)

    @property
    def icc(self) -> bytes | None:
        return b"".join(part[2:] for part in sorted(self.find(*_ICC), key=lambda part: part[:1])) or None

    @property
    def exif_blocks(self) -> list[bytes]:
        """Usually one. A segment without a byte-order mark continues the one before."""
        blocks: list[bytes] = []
        for part in self.find(*_EXIF):
            is_continuation = blocks and part[:4] not in (b"II*\0", b"MM\0*")
            blocks.append(blocks.pop() + part if is_continuation else part)
        return blocks

    @property
    def metadata(self) -> Metadata:
        iptc, photoshop = split_resources(b"".join(self.find(*_PHOTOSHOP)))
        comments = tuple(("Comment", comment) for comment in self.find(_COMMENT))
        return Metadata(next(iter(self.exif_blocks), None), self._xmp(), iptc, photoshop, comments, self._dpi())

    def _xmp(self) -> bytes | None:
        main = next(iter(self.find(*_XMP)), b"")
        parts = sorted(part for part in self.find(*_XMP_EXTENSION) if part[:32] in main)  # digest, size, offset, data
        if not parts:
            return main or None
        from photofix.files.metadata.xmp import Packet

        try:
            packet = Packet(main)
            packet.merge(Packet(b"".join(part[40:] for part in parts)))
        except ValueError:
            return main
        return packet.to_bytes()

    def _dpi(self) -> tuple[float, float] | None:
        data = next(iter(self.find(*_JFIF)), b"").ljust(7, b"\0")
        unit, across, down = struct.unpack_from(">BHH", data, 2)
        scale = {1: 1.0, 2: 2.54}.get(unit)
        return (across * scale, down * scale) if scale and across and down else None


def metadata_segments(metadata: Metadata, icc: bytes | None) -> Iterator[bytes]:
    """Everything that goes between START and the tables. EXIF must fit in MOST_EXIF_BYTES."""
    if metadata.dpi or not metadata.exif:
        across, down = (min(max(round(value), 1), 65535) for value in metadata.dpi or (1, 1))
        yield _application(_JFIF, struct.pack(">BBBHH2x", 1, 1, bool(metadata.dpi), across, down))
    if metadata.exif:
        yield _application(_EXIF, metadata.exif)
    if metadata.xmp:
        yield from _xmp_segments(metadata.xmp)
    icc_parts = _parts(icc or b"", _room(_ICC) - 2)
    for number, part in enumerate(icc_parts, 1):
        yield _application(_ICC, bytes([number, len(icc_parts)]) + part)
    for part in _parts(join_resources(metadata.iptc, metadata.photoshop), _room(_PHOTOSHOP)):
        yield _application(_PHOTOSHOP, part)
    for keyword, text in metadata.text:
        if keyword.lower() == "comment":
            yield from (segment(_COMMENT, part) for part in _parts(text, _MOST_BYTES))


def _xmp_segments(xmp: bytes) -> Iterator[bytes]:
    if len(xmp) <= _room(_XMP):
        yield _application(_XMP, xmp)
        return
    from photofix.files.metadata.xmp import Packet

    packet = Packet(xmp)
    extension, digest = packet.split(_room(_XMP))
    yield _application(_XMP, packet.to_bytes())
    step = _room(_XMP_EXTENSION) - 40
    for index, part in enumerate(_parts(extension, step)):
        yield _application(_XMP_EXTENSION, digest + struct.pack(">II", len(extension), index * step) + part)


def _application(kind: tuple[int, bytes], data: bytes) -> bytes:
    return segment(kind[0], kind[1] + data)


def _room(kind: tuple[int, bytes]) -> int:
    return _MOST_BYTES - len(kind[1])


def _parts(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
