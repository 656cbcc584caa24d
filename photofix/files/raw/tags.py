"""The metadata of a RAW file: from its own directories where it has them, else its preview's, else LibRaw's summary."""

import io
from contextlib import suppress
from dataclasses import replace

import rawpy

from photofix.files.codecs.jpeg_segments import Header
from photofix.files.codecs.tiff import file_metadata
from photofix.files.metadata.exif import Exif, Tag
from photofix.files.metadata.ifd import Directory, Field, Kind, Structure
from photofix.files.photo import Metadata

_CR3_HEADER_SIZE = 1 << 18
_UNIQUE_CAMERA_MODEL = 50708


def tiff_structure(data: bytes) -> Structure | None:
    """Most RAW files are TIFF files, some with their own magic number; Minolta's wrap one."""
    if data.startswith(b"\0MRM"):
        data = data[data.find(b"\0TTW", 0, 1 << 12) + 8 :]
    is_tiff = data[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"IIRO", b"IIRS", b"MMOR", b"IIU\0")
    return Structure(io.BytesIO(data)) if is_tiff and len(data) >= 8 else None


def read_metadata(data: bytes, raw: rawpy.RawPy) -> Metadata:
    structure = tiff_structure(data)
    metadata = replace(file_metadata(structure), photoshop=None) if structure else Metadata()
    exif = Exif.from_block(metadata.exif) if metadata.exif else _cr3_exif(data)
    if not exif or data.startswith(b"IIU"):  # Panasonic keeps the lens in the preview's maker note
        exif = _preview_exif(raw) or exif
    main = structure.directory(structure.first)[0] if structure else {}
    model = {Tag.MODEL: main[_UNIQUE_CAMERA_MODEL]} if _UNIQUE_CAMERA_MODEL in main else {}
    photo = _summary(raw) | exif.photo
    if photo:
        photo.setdefault(Tag.VERSION, Field(Kind.UNDEFINED, b"0232"))
    exif = replace(exif, main=model | exif.main, photo=photo)
    return replace(metadata, exif=exif.to_block() if exif else None)


def _cr3_exif(data: bytes) -> Exif:
    """Canon's CR3 keeps each directory as a TIFF structure of its own, in boxes near the start of the file."""

    def directory(box: bytes) -> Directory:
        start = data.find(box, 4, _CR3_HEADER_SIZE)
        structure = tiff_structure(data[start + 4 : start - 4 + int.from_bytes(data[start - 4 : start])])
        return structure.directory(structure.first)[0] if start > 0 and structure else {}

    if data[4:12] != b"ftypcrx ":
        return Exif()
    return Exif.from_block(Exif("<", directory(b"CMT1"), directory(b"CMT2"), directory(b"CMT4")).to_block())


def _preview_exif(raw: rawpy.RawPy) -> Exif:
    """LibRaw puts a block with the camera's name and the date first, unless the preview starts with its own."""
    with suppress(rawpy.LibRawError, ValueError, IndexError, OSError):
        preview = raw.extract_thumb()
        if isinstance(preview.data, bytes):
            return Exif.from_block(Header.read(io.BytesIO(preview.data)).exif_blocks[-1])
    return Exif()


def _summary(raw: rawpy.RawPy) -> Directory:
    shot, lens = raw.other, raw.lens
    fields: Directory = {}
    if shot.timestamp.year > 1970:
        fields[Tag.DATE_TAKEN] = Field.of_text(shot.timestamp.strftime("%Y:%m:%d %H:%M:%S"))
    if 0 < shot.iso_speed < 1 << 16:
        fields[Tag.ISO] = Field.of_integers(Kind.SHORT, round(shot.iso_speed))
    for tag, value in (
        (Tag.EXPOSURE_TIME, shot.shutter_speed),
        (Tag.F_NUMBER, round(shot.aperture, 1)),
        (Tag.FOCAL_LENGTH, round(shot.focal_length, 1)),
    ):
        if 0 < value < 1e6:
            fields[tag] = Field.of_fractions(value)
    if lens.model:
        fields[Tag.LENS_MODEL] = Field.of_text(lens.model)
    if 0 < lens.min_focal <= lens.max_focal < 1e6:
        focal_lengths = Field.of_fractions(round(lens.min_focal, 1), round(lens.max_focal, 1))
        fields[Tag.LENS_RANGE] = replace(focal_lengths, data=focal_lengths.data + bytes(16))  # apertures 0/0: unknown
    return fields
