"""Pillow images and arrays as Photos and back, by the same rules as files."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from photofix.errors import PhotofixError, UsageError
from photofix.files.codecs.common import Model, Stored
from photofix.files.formats import Format
from photofix.files.interpret import interpret
from photofix.files.photo import Metadata, Photo
from photofix.files.prepare import prepare

_BRIGHTEST_FLOAT = 2.0  # a little overshoot is fine; more means that white is not at 1
_LOSSLESS = Format.TIFF  # holds every depth and alpha, so preparing for it changes no pixel


def photo_of_array(pixels: np.ndarray) -> Photo:
    """sRGB: (H, W) grey, or (H, W, C) with C of 1 to 4; uint8, uint16, or floats with white at 1."""
    samples = _samples(pixels)
    return _interpreted(Stored(samples, Model.of(samples)))


def array_of_photo(photo: Photo) -> np.ndarray:
    """(H, W, C), alpha last."""
    return photo.pixels if photo.alpha is None else np.dstack([photo.pixels, photo.alpha])


def photo_of_image(image: Image.Image) -> Photo:
    """Upright, in the colour space of the image's profile. The image itself is left as it is."""
    try:
        image.load()
    except OSError as error:
        path = getattr(image, "filename", None) or None
        raise PhotofixError(
            f"Pillow cannot decode the image ({error})", "copy it again from its source", path
        ) from error
    if image.mode == "I":
        raise UsageError("an image of mode I does not say where white is", "convert it to I;16 or L")
    if image.mode in ("I;16", "I;16B", "I;16L", "F", "CMYK"):
        samples = _samples(np.asarray(image))
    else:
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        samples = _samples(np.asarray(image.convert(mode + "A" if image.has_transparency_data else mode)))
    stored = Stored(
        samples,
        Model.CMYK if image.mode == "CMYK" else Model.of(samples),
        Metadata(image.info.get("exif", b"").removeprefix(b"Exif\0\0") or None, image.info.get("xmp")),
        icc=image.info.get("icc_profile"),
        orientation=_orientation(image),
    )
    return _interpreted(stored)


def image_of_photo(photo: Photo) -> Image.Image:
    """With the profile, EXIF and XMP in its `info`, where Pillow keeps them."""
    prepared, _ = prepare(photo, _LOSSLESS, quality=None, strip_metadata=False)
    image = Image.fromarray(prepared.samples[..., 0] if prepared.samples.shape[2] == 1 else prepared.samples)
    exif = prepared.metadata.exif and b"Exif\0\0" + prepared.metadata.exif
    found = {"icc_profile": prepared.icc, "exif": exif, "xmp": prepared.metadata.xmp}
    image.info.update({name: value for name, value in found.items() if value})
    return image


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


def _interpreted(stored: Stored) -> Photo:
    return interpret(stored, Path(), _LOSSLESS)


def _samples(pixels: np.ndarray) -> np.ndarray:
    """A copy as (H, W, C), in one of the three types that a Photo has."""
    if pixels.ndim not in (2, 3) or pixels.size == 0 or np.atleast_3d(pixels).shape[2] > 4:
        raise UsageError(
            f"an array of shape {pixels.shape} is not a picture", "give (H, W) or (H, W, C), channels last"
        )
    dtype = np.dtype(np.float32) if pixels.dtype.kind == "f" else pixels.dtype.newbyteorder("=")
    if dtype not in (np.uint8, np.uint16, np.float32):
        raise UsageError(f"{pixels.dtype} does not say where white is", "give uint8, uint16, or floats with white at 1")
    if dtype.kind == "f" and (pixels > _BRIGHTEST_FLOAT).any():
        raise UsageError("these floats go far past white, which is 1", "divide them by the value of white, such as 255")
    return np.atleast_3d(pixels.astype(dtype, order="C"))
