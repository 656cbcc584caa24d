"""Maker notes: private data, whose pointers often count from the start of the EXIF block, so they must not move."""

import re
import struct
from dataclasses import dataclass

from photofix.files.metadata.ifd import Field, Kind, Structure, value_size

_JPEG = re.compile(rb"\xff\xd8\xff[\xc4\xdb\xe0-\xee\xfe]")
_FARTHEST_PIN = 1 << 15  # a note farther into a TIFF file is moved, or the padding before it would not fit in a JPEG
_HEADER_SIZES = (0, 8, 12, 6, 10, 14)  # of the signatures that stand before a note's directory


@dataclass(frozen=True)
class MakerNote:
    position: int
    size: int
    span: bytes  # the note, then any bytes after it that it may point at

    @classmethod
    def from_block(cls, note: Field, structure: Structure) -> MakerNote:
        """Some cameras understate their note's size, so keep all that follows it and that no other tag has claimed."""
        end = note.position + len(note.data)
        tail = bytearray(structure.read(end, structure.size))
        for start, size in structure.spans:
            claimed = slice(max(start - end, 0), max(start + size - end, 0))
            tail[claimed] = bytes(len(tail[claimed]))
        span = note.data + tail[: len(tail.rstrip(b"\0")) + 64]  # its last values may be zeros
        return cls(note.position, len(note.data), _without_previews(span))

    @classmethod
    def from_file(cls, note: Field) -> MakerNote:
        """From a TIFF or RAW file, where pixels surround it."""
        position = note.position if note.position <= _FARTHEST_PIN else 8
        return cls(position, len(note.data), _without_previews(_cut_out(note, position)))


def _without_previews(span: bytes) -> bytes:
    """Zero the small JPEGs that some makers keep here, which show the uncorrected picture, and their stated sizes."""
    data = bytearray(span)
    while (found := _JPEG.search(data)) and (end := data.find(b"\xff\xd9", found.end()) + 2) > 1:
        size = end - found.start()
        data[found.start() : end] = bytes(size)
        for order in "<>":
            for entry in list(re.finditer(re.escape(struct.pack(order + "HI", Kind.LONG, 1)), data[:-4])):
                if size <= struct.unpack_from(order + "I", data, entry.end())[0] < size + 16:
                    data[entry.end() : entry.end() + 4] = bytes(4)
    return bytes(data)


def _cut_out(note: Field, position: int) -> bytes:
    """The note as it must read at `position`, alone. One whose pointers count from its own start needs no change."""
    data = bytearray(note.data)
    entry = struct.Struct(note.order + "HHII")
    starts = _entry_starts(note)
    entries = [entry.unpack_from(data, start) for start in starts]
    pointers = [pointer for _, kind, length, pointer in entries if length * value_size(kind) > 4]
    if not pointers or min(pointers) < note.position + starts.stop:
        return note.data
    table = b""
    for tag, kind, length, slot in entries:
        if (size := length * value_size(kind)) <= 4:
            table += entry.pack(tag, kind, length, slot)
        elif slot + size <= note.position + len(data):  # else it lay elsewhere in the old file, as a thumbnail may
            table += entry.pack(tag, kind, length, slot - note.position + position)
    count = struct.pack(note.order + "H", len(table) // entry.size)
    data[starts.start - 2 : starts.stop] = count + table.ljust(starts.stop - starts.start, b"\0")
    if data[-8:-4] in (b"II*\0", b"MM\0*"):  # Canon ends its note with where it lies
        data[-4:] = struct.pack(note.order + "I", position)
    return bytes(data)


def _entry_starts(note: Field) -> range:
    """Where the entries of the note's directory lie, if it opens with one."""
    for header in _HEADER_SIZES:
        count, _, first_kind = struct.unpack(note.order + "3H", note.data[header : header + 6].ljust(6, b"\0"))
        starts = range(header + 2, header + 2 + 12 * count, 12)
        if count and value_size(first_kind) and starts.stop <= len(note.data):
            return starts
    return range(0)
