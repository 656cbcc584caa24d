"""The recipes that `photofix train exposure` offers. Imports nothing heavy."""

from dataclasses import dataclass
from enum import StrEnum

from photofix.training.pace import Pace


class Preset(StrEnum):
    PHOTOFIX = "photofix"
    PAPER = "paper"


class Wiring(StrEnum):
    PHOTOFIX = "photofix"
    NO_COSE = "no-cose"
    NO_COMO = "no-como"
    PAPER = "paper"


@dataclass(frozen=True)
class Recipe(Pace):
    wiring: Wiring
    side: int  # of a training picture
    stride: int  # the loss looks at every so many pixels of it
    spoiling: bool  # False: pairs alone, as they are, and none of our own loss terms
    ssim_weight: float
    vgg_weight: float


RECIPES = {
    Preset.PHOTOFIX: Recipe(5000, 24, 3e-3, 0.05, Wiring.PHOTOFIX, 128, 2, True, 0.25, 0.0),
    # Batch, rate and loss are those of the authors' code; the length is 1,000 passes over LCDP.
    Preset.PAPER: Recipe(88_000, 16, 1e-4, 0.0, Wiring.PAPER, 256, 1, False, 1.0, 0.01),
}
FINE_TUNING = Recipe(300, 8, 5e-4, 0.0, Wiring.PHOTOFIX, 128, 2, True, 0.25, 0.0)
