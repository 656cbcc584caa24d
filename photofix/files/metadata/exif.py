"""EXIF (CIPA DC-008) as four directories of untouched values, with the maker note held in its place.

Whatever describes how the old file stored its pixels is left behind on reading, and the thumbnail with it.
"""

import io
from dataclasses import dataclass, field, replace
from enum import IntEnum

from photofix.files.metadata.ifd import Builder, Directory, Field, Kind, Structure, integer
from photofix.files.metadata.maker_note import MakerNote

PREFIX = b"Exif\0\0"


class Tag(IntEnum):
    INTEROP_INDEX = 1
    MAKE = 271
    MODEL = 272
    ORIENTATION = 274
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    RESOLUTION_UNIT = 296
    THUMBNAIL_START = 513
    THUMBNAIL_SIZE = 514
    XMP = 700
    EXPOSURE_TIME = 33434
    F_NUMBER = 33437
    IPTC = 33723
    PHOTOSHOP = 34377
    PHOTO_DIRECTORY = 34665
    ICC = 34675
    GPS_DIRECTORY = 34853
    ISO = 34855
    VERSION = 36864
    DATE_TAKEN = 36867
    FOCAL_LENGTH = 37386
    MAKER_NOTE = 37500
    COLOUR_SPACE = 40961
    WIDTH = 40962
    HEIGHT = 40963
    INTEROP_DIRECTORY = 40965
    GAMMA = 42240
    LENS_RANGE = 42034
    LENS_MODEL = 42036


_COLOUR_DEFINITION = (301, 318, 319, 529)  # curve, white, primaries, luma weights
_SRGB, _SONY_ADOBE_RGB, _UNCALIBRATED = 1, 2, 0xFFFF
# The tags of a main directory that speak of the photo: names, camera, resolution, date, author, rating, Windows'
# captions, print settings and Panasonic's titles.
_DESCRIPTIVE = {
    269, 270, 271, 272, 274, 282, 283, 285, 296, 305, 306, 315, 316, 531, *_COLOUR_DEFINITION, 18246, 18249, 33432,
    *range(40091, 40096), 50341, 50898, 50899,
}  # fmt: skip
# The tags of a main directory that speak of the old file: layout, pointers, embedded blocks and layers, DNG.
_STRUCTURAL = {
    *range(254, 533), 700, 33421, 33422, 33723, 34377, 34665, 34675, 34853, 37724, *range(50706, 53000), 59932,
} - _DESCRIPTIVE  # fmt: skip
# TIFF/EP puts these in the main directory, where EXIF readers do not look.
_EXPOSURE = {33434, 33437, 34850, 34855, 36867, *range(37377, 37387)}


@dataclass(frozen=True)
class Exif:
    order: str = "<"
    main: Directory = field(default_factory=dict)
    photo: Directory = field(default_factory=dict)
    gps: Directory = field(default_factory=dict)
    interop: Directory = field(default_factory=dict)
    maker_note: MakerNote | None = None

    @classmethod
    def from_block(cls, block: bytes) -> Exif:
        """From the EXIF block of a JPEG, PNG, WebP or HEIF file; ValueError if it is none."""
        structure = Structure(io.BytesIO(block.removeprefix(PREFIX)))
        main, following = structure.directory(structure.first)
        exif, note = cls._read(structure, main)
        thumbnail = structure.directory(following)[0]
        for start, size in ((Tag.THUMBNAIL_START, Tag.THUMBNAIL_SIZE), (273, 279)):  # as JPEG, or as a strip
            structure.spans.append((max(integer(thumbnail, start), 0), max(integer(thumbnail, size), 0)))
        kept = {tag: value for tag, value in main.items() if tag not in _STRUCTURAL}
        return replace(exif, main=kept, maker_note=MakerNote.from_block(note, structure) if note else None)

    @classmethod
    def from_file(cls, structure: Structure) -> Exif:
        """From a TIFF or RAW file, whose main directory holds much else."""
        main = structure.directory(structure.first)[0]
        exif, note = cls._read(structure, main)
        return replace(
            exif,
            main={tag: main[tag] for tag in _DESCRIPTIVE & main.keys()},
            photo={tag: main[tag] for tag in _EXPOSURE & main.keys()} | exif.photo,
            maker_note=MakerNote.from_file(note) if note else None,
        )

    @classmethod
    def _read(cls, structure: Structure, main: Directory) -> tuple[Exif, Field | None]:
        photo = structure.directory(integer(main, Tag.PHOTO_DIRECTORY))[0]
        gps = structure.directory(integer(main, Tag.GPS_DIRECTORY))[0]
        interop = structure.directory(integer(photo, Tag.INTEROP_DIRECTORY))[0]
        photo.pop(Tag.INTEROP_DIRECTORY, None)
        note = photo.pop(Tag.MAKER_NOTE) if Tag.MAKER_NOTE in photo and photo[Tag.MAKER_NOTE].position >= 8 else None
        return cls(structure.order, {}, photo, gps, interop), note

    @property
    def orientation(self) -> int:
        value = integer(self.main, Tag.ORIENTATION)
        return value if 1 <= value <= 8 else 1

    @property
    def says_adobe_rgb(self) -> bool:
        """Cameras mark Adobe RGB as "uncalibrated" with the index R03 (DCF 2.0), and embed no profile."""
        space, index = integer(self.photo, Tag.COLOUR_SPACE), self.interop.get(Tag.INTEROP_INDEX)
        return space == _SONY_ADOBE_RGB or (space != _SRGB and index is not None and index.text == "R03")

    def upright(self, height: int, width: int) -> Exif:
        """For a picture of this size that needs no turning."""
        size = {Tag.WIDTH: width, Tag.HEIGHT: height}
        photo = self.photo | {tag: Field.of_integers(Kind.LONG, size[tag]) for tag in size if tag in self.photo}
        main = self.main | ({Tag.ORIENTATION: Field.of_integers(Kind.SHORT, 1)} if Tag.ORIENTATION in self.main else {})
        return replace(self, main=main, photo=photo)

    def recoloured(self, is_srgb: bool) -> Exif:
        """For a picture that has left the colour space it was stored in."""
        space = Field.of_integers(Kind.SHORT, _SRGB if is_srgb else _UNCALIBRATED)
        main = {tag: value for tag, value in self.main.items() if tag not in _COLOUR_DEFINITION}
        photo = {tag: value for tag, value in self.photo.items() if tag != Tag.GAMMA}
        return replace(self, main=main, photo=photo and photo | {Tag.COLOUR_SPACE: space}, interop={})

    def within(self, limit: int) -> tuple[Exif, str]:
        """Without its largest parts, so that its block takes `limit` bytes at most; and what was dropped, in words."""
        exif = replace(self, maker_note=None)
        if len(exif.to_block()) <= limit:
            return exif, "the maker note"
        directories = [dict(directory) for directory in (self.main, self.photo, self.gps, self.interop)]
        by_size = sorted(((d, tag) for d in directories for tag in d), key=lambda item: len(item[0][item[1]].data))
        exif = Exif(self.order, directories[0], directories[1], directories[2], directories[3])
        while len(exif.to_block()) > limit:
            directory, tag = by_size.pop()
            del directory[tag]
        return exif, "its largest tags"

    def to_block(self) -> bytes:
        note = self.maker_note
        builder = Builder(self.order, note.span, note.position) if note else Builder(self.order)

        def linked(tag: Tag, directory: Directory) -> Directory:
            return {tag: Field.of_integers(Kind.LONG, builder.add_directory(directory))} if directory else {}

        photo = _unplaced(self.photo) | linked(Tag.INTEROP_DIRECTORY, _unplaced(self.interop))
        if note:
            photo[Tag.MAKER_NOTE] = Field(Kind.UNDEFINED, note.span[: note.size], self.order, note.position)
        links = linked(Tag.PHOTO_DIRECTORY, photo) | linked(Tag.GPS_DIRECTORY, _unplaced(self.gps))
        return builder.finish(builder.add_directory(_unplaced(self.main) | links))

    def __bool__(self) -> bool:
        return bool(self.main or self.photo or self.gps or self.maker_note)


def _unplaced(directory: Directory) -> Directory:
    return {tag: replace(value, position=0) for tag, value in directory.items()}
