"""CSEC wired as the paper describes it: every part at the picture's own size."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from photofix.networks.csec.como import COMO
from photofix.networks.csec.cose import COSE
from photofix.networks.csec.maps import Parts, brightened_and_darkened, with_inverse
from photofix.networks.csec.unet import UNet
from photofix.weights_folder import EXPOSURE_STRIDE


@dataclass(frozen=True)
class PaperConfig:
    """The paper gives no layer sizes; these land near its 0.30 M weights."""

    width: int = 16


class PaperCSEC(nn.Module):
    """sRGB (N, 3, H, W) in 0..1 to every `stride`-th pixel of it, corrected."""

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.unet = UNet(3, 1, (width, 2 * width, 3 * width, 4 * width))
        self.generator = nn.Sequential(
            nn.Conv2d(9, 2 * width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(2 * width, 3, 1),
        )
        self.brighten_shift, self.darken_shift = COSE(), COSE()
        self.como = COMO(width)

    def parts(self, frame: Tensor, people: Tensor | None = None, stride: int = 1) -> Parts:
        """As the shipped wiring's, but blind to `people`."""
        image = frame[..., ::stride, ::stride]
        both = with_inverse(image)
        # At least the input, as in the authors' code, so that neither map leaves 0..1.
        illumination = torch.maximum(self.unet(both).float().sigmoid(), both.amax(1, keepdim=True)) + 1e-4
        brightened, darkened = brightened_and_darkened(both, illumination)
        normal = self.generator(torch.cat([brightened, darkened, image], dim=1)).float()
        shifts = self.brighten_shift(brightened, normal), self.darken_shift(darkened, normal)
        return Parts(image + self.como(image, *shifts), normal)

    def forward(self, frame: Tensor, stride: int = EXPOSURE_STRIDE) -> Tensor:
        # Its convolutions need a pixel's real neighbours, so the sample is taken afterwards.
        return self.parts(frame).output[..., ::stride, ::stride].clamp(0, 1)
