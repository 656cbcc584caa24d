"""What every codec takes and gives. A codec reports damage by raising ValueError, or whatever its library raises."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photofix.colour.spaces import SRGB, ColourSpace
from photofix.errors import PhotofixError
from photofix.files.canvas import Allocator
from photofix.files.photo import Compression, Metadata, Sensor

GAIN_MAP_NOTE = "the HDR gain map was dropped, as it would not fit the corrected picture"
VIDEO_NOTE = "the video of this motion photo was dropped"


class Model(Enum):
    GREY = auto()
    RGB = auto()
    CMYK = auto()  # 0 is no ink
    LAB = auto()  # L over the type's range; a and b centred on half of it

    @property
    def channels(self) -> int:
        return {Model.GREY: 1, Model.CMYK: 4}.get(self, 3)

    @classmethod
    def of(cls, samples: np.ndarray) -> Model:
        """For (H, W, C) samples that are grey or RGB, with or without alpha."""
        return cls.GREY if samples.shape[2] < 3 else cls.RGB


@dataclass(frozen=True)
class Request:
    path: Path
    max_megapixels: float
    at_least: int | None = None
    canvas: Allocator | None = None  # for a JPEG to be decoded into

    def check_size(self, height: int, width: int) -> None:
        """Call with the header's figures, before decoding."""
        if height * width > self.max_megapixels * 1e6:
            raise PhotofixError(
                f"the picture is {width} x {height} pixels, more than the limit of {self.max_megapixels:g} megapixels",
                "raise --max-megapixels if you trust the file",
                self.path,
            )

    def refuse_many(self, kind: str) -> PhotofixError:
        return PhotofixError(
            f"this is {kind}, not one still photo", "save the picture you want as its own file", self.path
        )


@dataclass(frozen=True, eq=False)
class Stored:
    """A picture as its file holds it.

    `samples` is (H, W, C), of uint8, uint16 or float32: the model's channels, then alpha if there is one more.
    Colour is told by PQ or HLG `code_points`, else `icc`, else other `code_points`, else EXIF, else `space`.
    """

    samples: np.ndarray
    model: Model
    metadata: Metadata = field(default_factory=Metadata)
    compression: Compression = field(default_factory=Compression)
    icc: bytes | None = None
    code_points: tuple[int, int] | None = None  # H.273 primaries and transfer
    space: ColourSpace = SRGB
    sensor: Sensor | None = None
    premultiplied: bool = False
    orientation: int | None = None  # None: as EXIF says
    full_size: tuple[int, int] | None = None  # (height, width) before turning, if fewer pixels were decoded
    notes: tuple[str, ...] = ()


class Strips(NamedTuple):
    """A picture that is made only as JPEG's writer asks for it, so that it is never whole in memory."""

    # Of rows, quality and chroma (such as "420"): those rows as a baseline JPEG with the standard Huffman tables.
    encode: Callable[[slice, int, str], bytes]
    threads: int  # how many strips to ask for at once
    pixels: int = 400_000  # in each, at most; these are made in the cache


@dataclass(frozen=True, eq=False)
class Prepared:
    """A picture that its format can hold as it is. `samples` is (H, W, C): grey or RGB, then alpha if C is even."""

    samples: np.ndarray
    icc: bytes | None
    metadata: Metadata
    quality: int | None  # 1 to 100, if the user chose one
    original: Compression
    premultiplied: bool = False
    strips: Strips | None = None  # to be written in place of `samples`, whose shape they have

    @property
    def has_alpha(self) -> bool:
        return self.samples.shape[2] % 2 == 0

    def quality_keeping_alpha(self, default: int) -> int:
        """For the encoders that give alpha the colours' quality, and so leave it untouched only at 100."""
        return self.quality or (100 if self.has_alpha else default)
