"""Write a Photo in any supported format."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import cv2

from photofix.errors import PhotofixError
from photofix.files.atomic import atomic_write, check_target
from photofix.files.codecs.common import Strips
from photofix.files.formats import Format, check_writable
from photofix.files.photo import Photo
from photofix.files.prepare import prepare

_LONGEST_SIDES = {Format.JPEG: 65500, Format.WEBP: 16383, Format.AVIF: 32768, Format.HEIC: 32768}


def write_photo(
    photo: Photo,
    path: Path,
    *,
    format: Format,
    quality: int | None = None,
    strip_metadata: bool = False,
    overwrite: bool = False,
    strips: Strips | None = None,
) -> tuple[str, ...]:
    """Write atomically, and return notes on what the format could not hold. The same photo gives the same bytes.

    `strips`, which only JPEG takes, stand in for the pixels of an opaque 8-bit `photo`.
    """
    check_writable(format, path)
    check_target(path, source=photo.source.path if photo.source else None, overwrite=overwrite)
    if format in _LONGEST_SIDES and max(photo.pixels.shape[:2]) > _LONGEST_SIDES[format]:
        cause = f"{format.name} cannot hold a side of more than {_LONGEST_SIDES[format]} pixels"
        raise PhotofixError(cause, "choose PNG or TIFF", path)
    picture, notes = prepare(photo, format, quality, strip_metadata)
    codec = import_module(f"photofix.files.codecs.{format.name.lower()}")
    with atomic_write(path, overwrite=overwrite) as file:
        try:
            codec.write(replace(picture, strips=strips), file)
        except (ValueError, RuntimeError, cv2.error) as error:
            cause = f"cannot encode the picture as {format.name} ({' '.join(str(error).split())})"
            raise PhotofixError(cause, "choose another format", path) from error
    return tuple(notes)
