"""CSEC as photofix ships it. docs/how-it-works.md says where it departs from the paper, and why."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.csec.como import COMO
from photofix.networks.csec.context import Context
from photofix.networks.csec.cose import COSE
from photofix.networks.csec.maps import Parts, brightened_and_darkened, luma, with_inverse
from photofix.networks.csec.unet import UNet, resized

CONTEXT_SIDE = 128  # what the backbone sees
THUMBNAIL_SIDE = 32  # what the UNet, COSE and COMO see
KNOTS = 8  # points on each local tone curve
WIDTHS = (16, 32, 64, 96)
MAX_LOG_GAIN = 4.0
WHITE_DROP = 0.04  # clipped white may come down to 245 of 255, and no further


@dataclass(frozen=True)
class CSECConfig:
    backbone: str = "mobilenetv3_large_100.ra_in1k"
    cose: bool = True
    como: bool = True
    # The gate is shut below the first probability that the photo needs correcting, and fully open above the second.
    gate_shut: float = 0.35
    gate_open: float = 0.65


def sliced(curves: Tensor, image: Tensor) -> Tensor:
    """Each pixel's value, (N, 1, H, W), on the curves (N, KNOTS, h, w) at its place and its brightness."""
    place = (luma(image).clamp(min=0) + 1e-4).sqrt().clamp(max=1) * (KNOTS - 1)
    knots = torch.arange(KNOTS, device=image.device, dtype=image.dtype).view(KNOTS, 1, 1)
    return (resized(curves, image.shape[2:]) * (1 - (place - knots).abs()).relu()).sum(1, keepdim=True)


def _square(image: Tensor, side: int) -> Tensor:
    return image if image.shape[2:] == (side, side) else functional.adaptive_avg_pool2d(image, side)


class CSEC(nn.Module):
    """sRGB (N, 3, H, W) in 0..1 to the same, corrected. Untrained, it changes next to nothing."""

    def __init__(self, config: CSECConfig) -> None:
        super().__init__()
        self.config = config
        width = WIDTHS[-1]
        self.context = Context(config.backbone, width)
        self.local_context = nn.Conv2d(width, 2 * width, 1)  # one half for I, one for 1 - I
        self.global_context = nn.Linear(width, 2 * width)
        self.unet = UNet(6, KNOTS + 1, WIDTHS, finest=1)  # local curves, and local signs of need
        self.overall = nn.Linear(width, 2 * KNOTS + 9 + 2)  # frame-wide curves, chroma matrix, white level, need
        self.shifts = nn.ModuleList([COSE(), COSE()]) if config.cose else None
        self.como = COMO(8) if config.como else None
        self.local_colour = nn.Conv2d(6, 3, 1)
        for parameter in (*self.overall.parameters(), *self.local_colour.parameters()):
            nn.init.zeros_(parameter)

    def parts(self, frame: Tensor, stride: int = 1) -> Parts:
        """The correction of `frame`, applied to every `stride`-th pixel: training needs no more than a sample."""
        image, frame = frame[..., ::stride, ::stride], _square(frame, CONTEXT_SIDE)
        thumbnail = _square(frame, THUMBNAIL_SIDE)
        local, summary = self.context(frame, thumbnail)
        with torch.autocast(image.device.type, enabled=False):
            curves, chroma_matrix, white, need = self.overall(summary.float()).split([2 * KNOTS, 9, 1, 1], dim=1)
        context = self.local_context(local) + self.global_context(summary)[:, :, None, None]
        small = with_inverse(thumbnail)
        features = torch.cat([2 * small - 1, (small + 0.01).log() / 2 + 1], dim=1)
        local_curves, signs = self.unet(features, torch.cat(context.chunk(2, dim=1))).split([KNOTS, 1], dim=1)
        need = need[:, 0] + signs.mean((1, 2, 3)).view(2, -1).sum(0)
        curves = torch.cat(curves.chunk(2, dim=1))[:, :, None, None] + local_curves
        curves = MAX_LOG_GAIN * (curves / MAX_LOG_GAIN).tanh()

        # The map lies between the pixel's largest channel and infinity: a gain that rolls off, and never clips.
        both = with_inverse(image)
        peak = both.amax(1, keepdim=True)
        brightened, darkened = brightened_and_darkened(both, peak + (1 - peak) * (-sliced(curves, both)).exp())

        fused = brightened + darkened - image
        mixed = (chroma_matrix.view(-1, 3, 3, 1, 1) * (fused - luma(fused))[:, None]).sum(2)  # greys stay grey
        normal = fused + mixed
        shift = resized(self._colour_shift(brightened, darkened, normal), image.shape[2:])
        midtones = (normal * (1 - normal)).relu()  # so that the shift tints neither black nor white
        ceiling = 1 - WHITE_DROP * (white - 2).sigmoid().view(-1, 1, 1, 1)
        return Parts((normal + shift * midtones) * ceiling, normal, need, curves)

    def _colour_shift(self, brightened: Tensor, darkened: Tensor, normal: Tensor) -> Tensor:
        """COSE and COMO's refinement of the pseudo-normal map, at thumbnail size, within -1..1."""
        brightened, darkened, normal = (_square(each, THUMBNAIL_SIDE) for each in (brightened, darkened, normal))
        if self.shifts is None:
            shifts = [normal - brightened, normal - darkened]
        else:
            shifts = [self.shifts[0](brightened, normal), self.shifts[1](darkened, normal)]
        shift = self.local_colour(torch.cat(shifts, dim=1))
        if self.como is not None:
            shift = shift + self.como(normal, *shifts)
        return shift.float().tanh()

    def forward(self, image: Tensor) -> Tensor:
        output, _, need, _ = self.parts(image)
        assert need is not None
        gate = (need.sigmoid() - self.config.gate_shut) / (self.config.gate_open - self.config.gate_shut)
        return image + gate.clamp(0, 1).view(-1, 1, 1, 1) * (output.clamp(0, 1) - image)
