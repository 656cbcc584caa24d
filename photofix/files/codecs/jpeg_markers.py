"""The marker segments of a JPEG file (ITU-T T.81, annex B). No NumPy, so that a size can be read before it loads."""

import struct
from dataclasses import dataclass
from typing import BinaryIO

from photofix.errors import CUT_SHORT

START, END = b"\xff\xd8", b"\xff\xd9"
SCAN = 0xDA
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_WITHOUT_LENGTH = {0x00, 0x01, 0xFF, *range(0xD0, 0xD9)}

Segments = tuple[tuple[int, bytes], ...]  # each one's marker and data


def read_segments(file: BinaryIO) -> Segments:
    """Up to and including the first scan's. The file is left where the coded pixels begin."""
    file.seek(len(START))
    segments: list[tuple[int, bytes]] = []
    previous = b""
    while byte := file.read(1):  # byte by byte, as cameras leave padding between segments
        if previous == b"\xff" and byte[0] not in _WITHOUT_LENGTH:
            size = max(int.from_bytes(file.read(2)) - 2, 0)
            segments.append((byte[0], file.read(size)))
            if byte[0] == SCAN:
                return tuple(segments)
        previous = byte
    raise ValueError(CUT_SHORT)


@dataclass(frozen=True)
class Frame:
    marker: int
    bits: int
    height: int
    width: int
    sampling: tuple[tuple[int, int], ...]  # each component's factors, across and down

    @classmethod
    def of(cls, segments: Segments) -> Frame:
        for marker, data in segments:
            if marker in _FRAMES and len(data) >= 9:
                bits, height, width = struct.unpack_from(">BHH", data)
                return cls(marker, bits, height, width, tuple(divmod(factors, 16) for factors in data[7::3]))
        raise ValueError("it does not state the picture's size")

    @property
    def samples(self) -> int:
        """How many, once decoded."""
        return self.height * self.width * len(self.sampling)


def segment(marker: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data
