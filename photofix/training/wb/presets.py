"""The choices of `photofix train wb`, and their defaults. Imports nothing heavy."""

from dataclasses import dataclass
from enum import StrEnum

from photofix.training.pace import Pace


class Kind(StrEnum):
    RAW = "raw"
    RENDERED = "rendered"


class Architecture(StrEnum):
    FC4 = "fc4"
    C4 = "c4"


class Features(StrEnum):
    """The pretrained backbone beside the log-chroma network."""

    NONE = "none"
    SMALL = "small"
    LARGE = "large"


# timm's name, and how many of its blocks are used
BACKBONES = {
    Features.NONE: ("", 0),
    Features.SMALL: ("mobilenetv3_small_100.lamb_in1k", 10),
    Features.LARGE: ("mobilenetv3_large_100.ra_in1k", 13),
}


@dataclass(frozen=True)
class Recipe(Pace):
    architecture: Architecture
    features: Features
    backbone_side: int
    histograms: bool


RECIPES = {
    Kind.RAW: Recipe(6000, 64, 2e-3, 0.05, Architecture.FC4, Features.LARGE, 192, True),
    Kind.RENDERED: Recipe(10_000, 64, 2e-3, 0.05, Architecture.FC4, Features.LARGE, 160, False),
}
