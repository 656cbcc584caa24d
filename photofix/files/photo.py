"""A photo in memory: the one value that reading gives and writing takes."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from photofix.colour.spaces import SRGB, ColourSpace
from photofix.files.formats import Format


@dataclass(frozen=True)
class Metadata:
    """Metadata as the original bytes, free of any container."""

    exif: bytes | None = None  # a TIFF structure, with or without "Exif\0\0" before it
    xmp: bytes | None = None
    iptc: bytes | None = None  # IIM records
    photoshop: bytes | None = None  # the other image resources
    text: tuple[tuple[str, bytes], ...] = ()  # PNG's keywords with their UTF-8 text; a JPEG comment is a "Comment"
    dpi: tuple[float, float] | None = None  # across and down, where the container states it apart from EXIF


@dataclass(frozen=True, eq=False)
class Sensor:
    """What it takes to develop a RAW file's pixels."""

    xyz_to_camera: np.ndarray  # 3x3, as a DNG ColorMatrix at D65, of any scale
    as_shot: np.ndarray | None = None  # the camera's own illuminant, camera RGB with green at 1
    baseline_exposure: float = 0.0  # stops that the file asks to be brightened by; only DNG says


@dataclass(frozen=True)
class Compression:
    lossless: bool = False
    uncompressed: bool = False
    jpeg_quality: int = 0  # the lowest libjpeg quality that quantises no more coarsely; 0 if not a JPEG
    chroma: str = "444"  # the coarsest of "420", "422" and "444" that keeps the colour resolution


@dataclass(frozen=True)
class Source:
    """How the photo was stored, so that writing loses no more than the original did."""

    path: Path
    format: Format
    size: tuple[int, int]  # upright (height, width), even when fewer pixels were decoded
    compression: Compression = Compression()
    recoloured: bool = False  # the pixels have left the space they were stored in: RAW, CMYK, Lab, PQ or HLG
    premultiplied: bool = False
    colour_block: tuple[int, int] = (1, 1)  # the upright rows and columns of pixels that were stored with one colour


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright pixels in the file's own depth and encoding.

    `pixels` is (H, W, 3) RGB or (H, W, 1) grey, C-contiguous and writable: uint8 or uint16 over the type's whole range,
    or float32 with white at 1. `alpha` is straight, (H, W), of any of those types.
    With a `sensor`, the pixels are demosaiced linear uint16 camera RGB, black subtracted and not white balanced, with
    65535 where the sensor clips; only the curve of `space` then applies. Develop them before writing.
    `notes` are remarks for the user about what reading had to change or leave out.
    """

    pixels: np.ndarray
    space: ColourSpace = SRGB
    alpha: np.ndarray | None = None
    metadata: Metadata = field(default_factory=Metadata)
    sensor: Sensor | None = None
    source: Source | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_grey(self) -> bool:
        return self.pixels.shape[2] == 1
