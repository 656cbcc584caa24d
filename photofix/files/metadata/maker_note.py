"""Maker notes: private data, whose pointers often count from the start of the EXIF block, so they must not move."""

import re
import struct
from dataclasses import dataclass

from photofix.files.metadata.ifd import Field, Structure, value_size

_JPEG = re.compile(rb"\xff\xd8\xff[\xdb\xc4\xe0\xe1\xfe]\0")
_FARTHEST_PIN = 1 << 15  # a note farther into a TIFF file is moved, or the padding before it would not fit in a JPEG
_HEADER_SIZES = (0, 8, 12, 6, 10, 14)  # of the signatures that stand before a note's directory


@dataclass(frozen=True)
class MakerNote:
    position: int
    size: int
    span: bytes  # the note, then any bytes after it that it may point at

    @classmethod
    def from_block(cls, note: Field, structure: Structure) -> "MakerNote":
        """Some cameras understate their note's size, so keep all that follows it and that no other tag has claimed."""
        end = note.position + len(note.data)
        tail = bytearray(structure.read(end, structure.size))
        for start, size in structure.spans:
            claimed = slice(max(start - end, 0), max(start + size - end, 0))
            tail[claimed] = bytes(len(tail[claimed]))
        unclaimed = len(tail.rstrip(b"\0"))
        span = note.data + tail[: unclaimed + 64 if unclaimed else 0]  # a last value may end in zeros
        return cls(note.position, len(note.data), _blank_previews(span))

    @classmethod
    def from_file(cls, note: Field) -> "MakerNote":
        """From a TIFF or RAW file, where pixels surround it."""
        if note.position <= _FARTHEST_PIN:
            return cls(note.position, len(note.data), _blank_previews(note.data))
        return cls(8, len(note.data), _blank_previews(_moved(note, 8)))


def _blank_previews(data: bytes) -> bytes:
    """Zero the small JPEGs that some makers keep here, which show the uncorrected picture."""
    while (start := _JPEG.search(data)) and (end := data.find(b"\xff\xd9", start.end())) > 0:
        data = data[: start.start()] + bytes(end + 2 - start.start()) + data[end + 2 :]
    return data


def _moved(note: Field, position: int) -> bytes:
    """The note with the pointers of its directory adjusted. One that counts from its own start needs no change."""
    data = bytearray(note.data)
    entry = struct.Struct(note.order + "HHII")
    for header in _HEADER_SIZES:
        count = int.from_bytes(data[header : header + 2], "little" if note.order == "<" else "big")
        starts = range(header + 2, header + 2 + count * entry.size, entry.size)
        if not count or starts.stop > len(data) or not value_size(entry.unpack_from(data, starts[0])[1]):
            continue
        for start in starts:
            tag, kind, length, pointer = entry.unpack_from(data, start)
            if length * value_size(kind) > 4 and starts.stop <= pointer - note.position < len(data):
                entry.pack_into(data, start, tag, kind, length, pointer - note.position + position)
        if data[-8:-4] in (b"II*\0", b"MM\0*"):  # Canon ends its note with where it lies
            data[-4:] = struct.pack(note.order + "I", position)
        break
    return bytes(data)
