"""Tell a file's format from its content. No NumPy and no codec, as a batch asks this of every file."""

import re
import stat
from pathlib import Path
from typing import BinaryIO

from photofix.errors import PhotofixError
from photofix.files.formats import Format, format_by_name
from photofix.files.metadata.ifd import Structure, integer

_SIGNATURES = {
    rb"\xff\xd8\xff": Format.JPEG,
    rb"\x89PNG\r\n\x1a\n": Format.PNG,
    rb"RIFF....WEBP": Format.WEBP,
    rb"....ftypcrx ": Format.RAW,  # CR3
    rb"II\*\0....(CR\x02|IIII)|MM\0\*....MMMM": Format.RAW,  # CR2, Phase One
}
_TIFF = rb"II[*+]\0|MM\0[*+]"
_AVIF_BRANDS = {b"avif", b"avis"}
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_FOREIGN = {
    rb"GIF8[79]a": "a GIF picture or animation",
    rb"BM....\0\0\0\0": "a BMP picture",
    rb"8BPS\0": "a Photoshop document",
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL picture",
    rb"\0\0\0\x0cjP  ": "a JPEG 2000 picture",
    rb"%PDF-": "a PDF document",
    rb"....ftyp|RIFF....AVI ": "a video",
    rb"(?i)\s*<(!doctype |html)": "a web page",
}

_SUBFILE_TYPE, _COMPRESSION, _PHOTOMETRIC, _SAMPLES = 254, 259, 262, 277
_SENSOR_TAGS = {33421, 33422, 50706}  # the colour filter's size and pattern; DNGVersion
_SENSOR_PHOTOMETRICS = {32803, 34892}  # colour filter array; linear raw
_MAKER_COMPRESSIONS = {32767, 32769, 32770, 32772, 32867, 34713, 65000, 65535}

EXPORT_ADVICE = "export it as JPEG, PNG or TIFF"


def identify(path: Path) -> Format:
    """RAW also stands for "unknown": LibRaw knows some RAW files by nothing but their size, so it has the last word."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
            raise PhotofixError(f"this is {kind}, not a file", "name a photo", path)
        if not status.st_size:
            raise PhotofixError("the file is empty", "copy it again from its source", path)
        with path.open("rb") as file:
            return _identify_content(file, path)
    except OSError as error:
        remedy = "check its permissions" if isinstance(error, PermissionError) else "check the path"
        raise PhotofixError(f"cannot open the file ({error.strerror})", remedy, path) from error


def _identify_content(file: BinaryIO, path: Path) -> Format:
    header = file.read(256)
    for signature, format in _SIGNATURES.items():
        if re.match(signature, header, re.DOTALL):
            return format
    if re.match(_TIFF, header) and len(header) >= 8:
        return Format.RAW if _holds_sensor_data(Structure(file), path) else Format.TIFF
    brands = file_type_brands(header)
    if brands & (_AVIF_BRANDS | _HEIF_BRANDS):
        return Format.AVIF if brands & _AVIF_BRANDS else Format.HEIC
    for signature, kind in _FOREIGN.items():
        if re.match(signature, header, re.DOTALL):
            raise PhotofixError(f"this is {kind}, which photofix does not read", "use a still JPEG, PNG or TIFF", path)
    return Format.RAW


def file_type_brands(header: bytes) -> set[bytes]:
    """The specifications that an ISO base media file says it follows."""
    end = min(int.from_bytes(header[:4]), len(header)) if header[4:8] == b"ftyp" else 0
    return {header[start : start + 4] for start in range(8, end, 4)}


def _holds_sensor_data(structure: Structure, path: Path) -> bool:
    """Most RAW files are TIFF files whose first picture is a thumbnail, which must not be taken for the photo."""
    images = list(structure.images())
    for image in images:
        if (
            image.keys() & _SENSOR_TAGS
            or integer(image, _PHOTOMETRIC) in _SENSOR_PHOTOMETRICS
            or integer(image, _COMPRESSION) in _MAKER_COMPRESSIONS
        ):
            return True
    if format_by_name(path) is not Format.RAW:
        return False
    # Some old backs store a mosaic as plain grey, or hide it from the directories. Only their name tells them apart.
    return not images or any(integer(image, _SUBFILE_TYPE) & 1 or integer(image, _SAMPLES) < 3 for image in images)
