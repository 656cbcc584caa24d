"""IPTC records (IIM 4.2) and the Photoshop image resources that carry them."""

import struct
from collections.abc import Iterator

_IPTC = 0x0404
# Thumbnails, and copies of the profile, EXIF and XMP, which are written in their own places.
_STALE_RESOURCES = {0x0409, 0x040C, 0x040F, 0x0422, 0x0423, 0x0424}
_CHARACTER_SET, _UTF8 = (1, 90), b"\x1b%G"


def split_resources(resources: bytes) -> tuple[bytes | None, bytes | None]:
    """The IPTC records in a run of resources, and the other resources worth keeping, such as clipping paths."""
    iptc, others, start = None, b"", 0
    while resources.startswith(b"8BIM", start) and start + 12 <= len(resources):
        number, name_size = struct.unpack_from(">HB", resources, start + 4)
        body = start + 6 + (name_size + 2) // 2 * 2 + 4
        size = int.from_bytes(resources[body - 4 : body])
        if body + size > len(resources):
            break
        if number == _IPTC:
            iptc = resources[body : body + size]
        elif number not in _STALE_RESOURCES:
            others += resources[start : body + size] + bytes(size % 2)
        start = body + size + size % 2
    return iptc or None, others or None


def join_resources(iptc: bytes | None, others: bytes | None) -> bytes:
    first = struct.pack(">4sHHI", b"8BIM", _IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2) if iptc else b""
    return first + (others or b"")


def application_text(iptc: bytes) -> dict[int, list[str]]:
    """The values of record 2, the captions and credits, by data set number."""
    data_sets = list(_data_sets(iptc))
    encoding = "utf-8" if (_CHARACTER_SET, _UTF8) in data_sets else "cp1252"
    text: dict[int, list[str]] = {}
    for (record, number), value in data_sets:
        if record == 2:
            text.setdefault(number, []).append(value.decode(encoding, errors="replace"))
    return text


def _data_sets(iptc: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    start = 0
    while iptc.startswith(b"\x1c", start) and start + 5 <= len(iptc):
        record, number, size = struct.unpack_from(">BBH", iptc, start + 1)
        if size & 0x8000:  # the extended form holds previews and sound, and follows the text
            return
        yield (record, number), iptc[start + 5 : start + 5 + size]
        start += 5 + size
