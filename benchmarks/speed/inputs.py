"""Test photos of any size and format, made from CC0 pictures that scikit-image ships.

The scene is underexposed, warm and grainy, so that no stage of the pipeline can be skipped and the files are about as
hard to decode as a camera's.
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from PIL import ExifTags, Image
from skimage import data

from benchmarks.speed.peers import JPEG_QUALITY
from photofix.colour import icc
from photofix.colour.curves import linear_to_srgb, srgb_to_linear
from photofix.colour.spaces import DISPLAY_P3, SRGB_TO_XYZ

SPOILING_GAINS = (0.24, 0.18, 0.1)  # on linear light
XYZ_TO_CAMERA = np.array([[0.67, -0.06, -0.10], [-0.43, 1.24, 0.21], [-0.09, 0.22, 0.57]])  # much like any camera's
BLACK, WHITE = 512, 16383


def write_input(path: Path, megapixels: float, kind: str = "") -> None:
    """In the format that `path` ends in: jpg, png, heic, 16-bit tif, or dng. A JPEG may be of one of `JPEG_KINDS`."""
    width = 6 * round((megapixels * 1.5e6) ** 0.5 / 6)
    shape = (width * 2 // 3, width)
    linear = (srgb_to_linear(data.coffee() / 255) * SPOILING_GAINS).astype(np.float32)
    if path.suffix == ".dng":
        _write_dng(path, linear, shape)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, _enlarged(linear_to_srgb(linear), shape, 65535), photometric="rgb")
    else:
        image = Image.fromarray(_enlarged(linear_to_srgb(linear), shape, 255))
        if path.suffix == ".heic":
            import pillow_heif

            pillow_heif.from_pillow(image).save(path, quality=50, tile_size=512, enc_params={"preset": "ultrafast"})
        else:
            image.save(path, quality=JPEG_QUALITY, compress_level=1, **_jpeg_options(kind))


def _jpeg_options(kind: str) -> dict[str, Any]:
    words, exif = kind.split("-"), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    options = {
        "422": {"subsampling": "4:2:2"},
        "444": {"subsampling": "4:4:4"},
        "progressive": {"progressive": True},
        "turned": {"exif": exif},
        "p3": {"icc_profile": icc.build_profile(DISPLAY_P3, icc.RGB)},
    }
    return {name: value for word in words for name, value in options.get(word, {}).items()}


def _enlarged(small: np.ndarray, shape: tuple[int, int], white: int, grain: float = 1 / 255) -> np.ndarray:
    """Whole numbers up to `white`, with fine texture and sensor noise laid over the enlargement."""
    dtype = np.uint8 if white == 255 else np.uint16
    large = cv2.resize((small * white).round().astype(dtype), shape[::-1], interpolation=cv2.INTER_CUBIC)
    gravel = data.gravel()[..., None].astype(np.float32)
    noise = np.random.default_rng(0).normal(size=(*gravel.shape[:2], 3))
    detail = grain * white * (3 * (gravel - gravel.mean()) / gravel.std() + noise)
    band = np.tile(detail.astype(np.float32), (1, shape[1] // len(detail) + 1, 1))[:, : shape[1]]
    for top in range(0, shape[0], len(band)):
        rows = large[top : top + len(band)]
        rows[:] = (rows + band[: len(rows)]).round().clip(0, white)
    return large


def _write_dng(path: Path, linear: np.ndarray, shape: tuple[int, int]) -> None:
    """An uncompressed 14-bit RGGB mosaic. Tags are as in the DNG specification, 1.4."""
    to_camera = XYZ_TO_CAMERA @ SRGB_TO_XYZ
    camera = _enlarged((0.5 * linear @ to_camera.T).clip(0, 1), shape, WHITE - BLACK, grain=2e-4) + BLACK
    mosaic = camera[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = camera[::2, ::2, 0], camera[1::2, 1::2, 2]
    neutral = to_camera @ SPOILING_GAINS

    def fractions(values: np.ndarray) -> list[int]:
        return [part for value in values.ravel() for part in (round(value * 10000), 10000)]

    tags = [
        (271, "s", 0, "photofix"),  # Make
        (272, "s", 0, "benchmark"),  # Model
        (33421, "H", 2, (2, 2)),  # CFARepeatPatternDim
        (33422, "B", 4, (0, 1, 1, 2)),  # CFAPattern
        (50706, "B", 4, (1, 4, 0, 0)),  # DNGVersion
        (50708, "s", 0, "photofix benchmark"),  # UniqueCameraModel
        (50714, "H", 1, BLACK),
        (50717, "H", 1, WHITE),
        (50721, "2i", 9, fractions(XYZ_TO_CAMERA)),  # ColorMatrix1
        (50728, "2I", 3, fractions(neutral / neutral[1])),  # AsShotNeutral
        (50778, "H", 1, 21),  # CalibrationIlluminant1: D65
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", subfiletype=0, metadata=None, extratags=tags)


if __name__ == "__main__":
    write_input(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
