"""File formats and their names. Light enough for the command line to import: no NumPy, no codec."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path

from photofix.errors import PhotofixError, UsageError
from photofix.extras import missing_extra

DEFAULT_MAX_MEGAPIXELS = 500


class Format(StrEnum):
    JPEG = "jpg"
    PNG = "png"
    TIFF = "tiff"
    WEBP = "webp"
    AVIF = "avif"
    HEIC = "heic"
    RAW = "raw"

    @classmethod
    def for_output(cls, name: str) -> Format:
        """The format that a user means by "jpeg", "TIF" or ".webp"."""
        found = _BY_SUFFIX.get("." + name.lower().removeprefix("."))
        if found is None or found is cls.RAW:
            raise UsageError(f"cannot write the format {name!r}", f"choose one of {', '.join(OUTPUT_FORMATS)}")
        return found

    @property
    def suffix(self) -> str:
        return f".{self.value}"

    @property
    def is_deep(self) -> bool:
        """Whether it can hold more than 8 bits a channel."""
        return self not in (Format.JPEG, Format.WEBP)


OUTPUT_FORMATS = tuple(format for format in Format if format is not Format.RAW)

_SUFFIXES = {
    Format.JPEG: "jpg jpeg jpe jfif mpo",
    Format.PNG: "png",
    Format.TIFF: "tiff tif",
    Format.WEBP: "webp",
    Format.AVIF: "avif",
    Format.HEIC: "heic heif hif",
    Format.RAW: "3fr arq arw bay cap cine cr2 cr3 crw cs1 dc2 dcr dcs dng drf eip erf fff gpr iiq k25 kc2 kdc mdc mef "
    "mos mrw nef nrw orf ori pef ptx pxn qtk raf raw rdc rw2 rwl sr2 srf srw sti x3f",
}
_BY_SUFFIX = {f".{name}": format for format, names in _SUFFIXES.items() for name in names.split()}


def format_by_name(path: Path) -> Format | None:
    """What a file's extension claims, in any letter case."""
    return _BY_SUFFIX.get(path.suffix.lower())


def is_photo_name(path: Path) -> bool:
    return format_by_name(path) is not None


def can_write(format: Format) -> bool:
    return find_spec("pillow_heif") is not None if format is Format.HEIC else format is not Format.RAW


def check_writable(format: Format, path: Path | None = None) -> None:
    if Format.for_output(format) is Format.HEIC and not can_write(format):
        raise missing_extra("writing HEIC", "heic", path)


def default_output_format(source: Path) -> Format:
    """The source's own format, told by its content; JPEG for RAW, and for HEIC where no encoder is installed.

    A file that cannot be identified is taken by its name, so that planning never fails: reading it will say why.
    """
    from photofix.files.identify import identify  # which needs Format from here

    try:
        format = identify(source)
    except PhotofixError:
        format = format_by_name(source) or Format.JPEG
    return format if can_write(format) else Format.JPEG


def output_suffix(source: Path, format: Format) -> str:
    """The source's own extension (".JPG", ".tif") where it suits `format`, else the usual one."""
    suits = format_by_name(source) is format and source.suffix.lower() != ".mpo"  # our JPEG holds one picture
    return source.suffix if suits else format.suffix
