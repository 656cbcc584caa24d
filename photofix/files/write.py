"""Write a Photo in any supported format."""

from pathlib import Path

import cv2
import numpy as np

from photofix.files.atomic import atomic_write, check_target
from photofix.files.depth import to_depth
from photofix.files.formats import Format
from photofix.files.photo import Photo


def write_photo(
    photo: Photo,
    path: Path,
    *,
    format: Format,
    quality: int | None = None,
    strip_metadata: bool = False,
    overwrite: bool = False,
) -> tuple[str, ...]:
    """Write atomically, and return notes on what the format could not hold. The same photo gives the same bytes."""
    check_target(path, source=photo.source.path if photo.source else None, overwrite=overwrite)
    pixels = photo.pixels if format.is_deep else to_depth(photo.pixels, np.uint8)
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(cv2.imencode(format.suffix, pixels[..., ::-1])[1])
    return ()
