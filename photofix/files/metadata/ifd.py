"""The TIFF structure of tagged directories (TIFF 6.0, section 2), which EXIF and most RAW files share. No NumPy."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import BinaryIO


class Kind(IntEnum):
    BYTE = 1
    ASCII = 2
    SHORT = 3
    LONG = 4
    RATIONAL = 5
    UNDEFINED = 7
    SIGNED_RATIONAL = 10


SUB_DIRECTORIES = 330

# The struct code of one value of each kind. 13 and 18 point at directories; 129 is the UTF-8 of EXIF 3.
_CODES = {
    1: "B", 2: "B", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii", 11: "f", 12: "d", 13: "I",
    16: "Q", 17: "q", 18: "Q", 129: "B",
}  # fmt: skip
_MOST_ENTRIES = 1024
_MOST_BYTES = 1 << 26  # of the values of one directory


@dataclass(frozen=True)
class Field:
    """One tag's values, as bytes in the byte order `order` ("<" or ">"), found at `position`."""

    kind: int
    data: bytes
    order: str = "<"
    position: int = 0

    @classmethod
    def of_integers(cls, kind: Kind, *values: int) -> Field:
        return cls(kind, struct.pack(f"<{len(values)}{_CODES[kind][0]}", *values))

    @classmethod
    def of_fractions(cls, *values: float) -> Field:
        fractions = (Fraction(value).limit_denominator(min(100_000, int(1e9 / (value + 1)))) for value in values)
        return cls.of_integers(Kind.RATIONAL, *(part for value in fractions for part in value.as_integer_ratio()))

    @classmethod
    def of_text(cls, text: str) -> Field:
        return cls(Kind.ASCII, text.encode() + b"\0")

    @property
    def count(self) -> int:
        return len(self.data) // value_size(self.kind)

    @property
    def numbers(self) -> tuple[float, ...]:
        code = _CODES[self.kind]
        parts = struct.unpack(f"{self.order}{self.count * len(code)}{code[0]}", self.data)
        if len(code) == 1:
            return parts
        return tuple(top / bottom if bottom else 0.0 for top, bottom in zip(parts[::2], parts[1::2], strict=True))

    @property
    def text(self) -> str:
        return self.data.partition(b"\0")[0].decode(errors="replace").strip()

    def data_in(self, order: str) -> bytes:
        if order == self.order:
            return self.data
        size = struct.calcsize("<" + _CODES[self.kind][0])
        return b"".join(self.data[start : start + size][::-1] for start in range(0, len(self.data), size))


Directory = dict[int, Field]


def value_size(kind: int) -> int:
    """Bytes a value; 0 for an unknown kind."""
    return struct.calcsize("<" + _CODES.get(kind, ""))


def integers(directory: Directory, tag: int) -> tuple[int, ...]:
    """A tag's values; none if it is missing or holds fractions."""
    values = directory[tag].numbers if tag in directory else ()
    return tuple(value for value in values if isinstance(value, int))


def integer(directory: Directory, tag: int, default: int = 0) -> int:
    return next(iter(integers(directory, tag)), default)


class Structure:
    """Reads the directories of a TIFF or BigTIFF structure. As real files have broken tags, it passes over those."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        header = self.read(0, 16).ljust(16, b"\0")
        if header[:2] not in (b"II", b"MM") or self.size < 8:
            raise ValueError("not a TIFF structure")
        self.order = "<" if header[:2] == b"II" else ">"
        is_big = struct.unpack_from(self.order + "H", header, 2)[0] == 43
        self._offset = struct.Struct(self.order + ("Q" if is_big else "I"))
        self._count = struct.Struct(self.order + ("Q" if is_big else "H"))
        self._entry = struct.Struct(self.order + ("HHQ8s" if is_big else "HHI4s"))
        self.first: int = self._offset.unpack_from(header, self._offset.size)[0]
        self.spans: list[tuple[int, int]] = []  # (start, size) of every table and value read so far
        self.lost_tags: set[int] = set()  # whose values lie past the end

    def read(self, start: int, size: int) -> bytes:
        """As much of a span as there is."""
        if not 0 <= start < self.size:
            return b""
        self._file.seek(start)
        return self._file.read(min(size, self.size - start))

    def directory(self, start: int) -> tuple[Directory, int]:
        """The fields of the directory at `start`, and where the next one starts (0 after the last)."""
        counter = self.read(start, self._count.size)
        if start < 8 or len(counter) < self._count.size or (count := self._count.unpack(counter)[0]) > _MOST_ENTRIES:
            return {}, 0
        table_start, table_size = start + len(counter), count * self._entry.size
        table = self.read(table_start, table_size + self._offset.size).ljust(table_size + self._offset.size, b"\0")
        self.spans.append((start, len(counter) + len(table)))
        fields: Directory = {}
        allowance = _MOST_BYTES
        for tag, kind, length, slot in self._entry.iter_unpack(table[:table_size]):
            size, position = length * value_size(kind), self._offset.unpack(slot)[0]
            if 0 < size <= len(slot):
                fields.setdefault(tag, Field(kind, slot[:size], self.order))
            elif 0 < size <= min(allowance, self.size - position):
                fields.setdefault(tag, Field(kind, self.read(position, size), self.order, position))
                self.spans.append((position, size))
                allowance -= size
            elif position + size > self.size:
                self.lost_tags.add(tag)
        return fields, self._offset.unpack(table[table_size:])[0]

    def images(self) -> Iterator[Directory]:
        """The first few directories of the main chain and their sub-directories, each of which describes an image."""
        waiting = [self.first]
        seen: set[int] = set()
        while waiting and len(seen) < 16:
            if (start := waiting.pop(0)) and start not in seen:
                seen.add(start)
                fields, following = self.directory(start)
                waiting += [*integers(fields, SUB_DIRECTORIES)[:16], following]
                yield fields


class Builder:
    """Lays out a new TIFF structure around `pinned` bytes that must keep their `position`."""

    def __init__(self, order: str, pinned: bytes = b"", position: int = 8) -> None:
        self._order = order
        self._data = bytearray(position) + pinned
        self._gap_start, self._gap_end = 8, position

    def add_directory(self, fields: Directory) -> int:
        """Store a directory and return where. A field with a `position` is taken to lie there already."""
        table = struct.pack(self._order + "H", len(fields))
        for tag, field in sorted(fields.items()):
            slot = field.data_in(self._order)
            if len(slot) > 4:
                slot = struct.pack(self._order + "I", field.position or self._place(slot))
            table += struct.pack(self._order + "HHI4s", tag, field.kind, field.count, slot)
        return self._place(table + bytes(4))

    def finish(self, first_directory: int) -> bytes:
        mark = b"II" if self._order == "<" else b"MM"
        self._data[:8] = mark + struct.pack(self._order + "HI", 42, first_directory)
        return bytes(self._data)

    def _place(self, data: bytes) -> int:
        data += bytes(len(data) % 2)  # everything starts on a word boundary
        if self._gap_start + len(data) <= self._gap_end:
            start, self._gap_start = self._gap_start, self._gap_start + len(data)
        else:
            self._data += bytes(len(self._data) % 2)
            start = len(self._data)
        self._data[start : start + len(data)] = data
        return start
