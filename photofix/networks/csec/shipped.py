"""CSEC as photofix ships it. docs/how-it-works.md says where it departs from the paper, and why."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from photofix.colour.curves import LOWEST_WHITE
from photofix.networks.csec.como import COMO
from photofix.networks.csec.context import Context
from photofix.networks.csec.cose import COSE
from photofix.networks.csec.maps import Parts, brightened_and_darkened, luma, ramp, squared, with_inverse
from photofix.networks.csec.sight import MASK_SIDE, SCENE_SIDE, Sight, SightConfig
from photofix.networks.csec.unet import UNet, resized
from photofix.weights_folder import EXPOSURE_STRIDE

SHIFT_SIDE = 16  # what COSE and COMO see; the UNet sees the size of the masks
KNOTS = 8  # points on each local tone curve
WIDTHS = (16, 24, 48, 64)
MAX_LOG_GAIN = 4.0
ORDINARY_LEVEL = (0.25, 0.42)  # the mean levels between which the doubt sets in
LARGE_LIFT = (0.08, 0.2)  # the mean lifts between which the restraint sets in
_OVERALL = (4 * KNOTS, 9, 1, 1)  # curves for the whole frame and for people, chroma matrix, fall of white, need


@dataclass(frozen=True)
class CSECConfig(SightConfig):
    cose: bool = True
    como: bool = True
    # The gate is shut below the first probability that the photo needs correcting, and fully open above the second.
    gate_shut: float = 0.18
    gate_open: float = 0.42
    doubt: float = 0.25  # added to both for a photo that is not dark, which has less to gain
    # The share of a large lift that is held back: how dark a scene really was is a guess, and too bright looks worse.
    restraint: float = 0.11


def sliced(curves: Tensor, image: Tensor) -> Tensor:
    """Each pixel's value, (N, 1, H, W), on the curves (N, KNOTS, h, w) at its place and its brightness."""
    place = (luma(image).clamp(min=0) + 1e-4).sqrt().clamp(max=1) * (KNOTS - 1)
    knots = torch.arange(KNOTS, device=image.device, dtype=image.dtype).view(KNOTS, 1, 1)
    return (resized(curves, image.shape[2:]) * (1 - (place - knots).abs()).relu()).sum(1, keepdim=True)


class CSEC(nn.Module):
    """sRGB (N, 3, H, W) in 0..1 to every `stride`-th pixel of it, corrected. Untrained, it changes next to nothing.

    Its `sight` is trained beforehand, and stays as it is.
    """

    def __init__(self, config: CSECConfig) -> None:
        super().__init__()
        self.config = config
        width = WIDTHS[-1]
        self.sight = Sight(SightConfig(config.backbone)).requires_grad_(False).eval()
        self.context = Context(self.sight.channels, width)
        self.local_context = nn.Conv2d(width, 2 * width, 1)  # one half for I, one for 1 - I
        self.global_context = nn.Linear(self.context.summary_width, 2 * width)
        self.unet = UNet(8, KNOTS + 1, WIDTHS, finest=1)  # local curves, and local signs of need
        self.overall = nn.Linear(self.context.summary_width, sum(_OVERALL))
        self.shifts = nn.ModuleList([COSE(), COSE()]) if config.cose else None
        self.como = COMO(8) if config.como else None
        self.local_colour = nn.Conv2d(6, 3, 1)
        for parameter in (*self.overall.parameters(), *self.local_colour.parameters()):
            nn.init.zeros_(parameter)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.sight.eval()
        return self

    def parts(self, frame: Tensor, people: Tensor, stride: int = 1) -> Parts:
        """The correction of `frame`, applied to every `stride`-th pixel.

        `people` is what `Sight.people` finds in it.
        """
        image, frame = frame[..., ::stride, ::stride], squared(frame, SCENE_SIDE)
        local, summary = self.context(self.sight.scene(frame), frame[..., 1::3, 1::3], people)
        with torch.autocast(image.device.type, enabled=False):
            curves, chroma_matrix, fall, need = self.overall(summary.float()).split(_OVERALL, dim=1)
        context = self.local_context(local) + self.global_context(summary)[:, :, None, None]
        small, people = with_inverse(squared(frame, MASK_SIDE)), torch.cat([people, people])
        features = torch.cat([2 * small - 1, (small + 0.01).log() / 2 + 1, 2 * people], dim=1)
        features = features.contiguous(memory_format=torch.channels_last)
        local_curves, signs = self.unet(features, torch.cat(context.chunk(2, dim=1))).split([KNOTS, 1], dim=1)
        need = need[:, 0] + signs.mean((1, 2, 3)).view(2, -1).sum(0)
        of_frame, of_people = torch.cat(curves.chunk(2, dim=1))[:, :, None, None].chunk(2, dim=1)
        curves = of_frame + of_people * squared(people[:, :1], MASK_SIDE // 2) + local_curves.contiguous()
        curves = MAX_LOG_GAIN * (curves / MAX_LOG_GAIN).tanh()

        # The curves end at the picture's own white, so one that was lowered before is not taken for a bright grey.
        white = small[: len(frame)].amin(1).amax((1, 2)).clamp(min=LOWEST_WHITE).view(-1, 1, 1, 1)
        image, beyond = (image / white).clamp(max=1), (image - white).relu()
        kept = 1 - (4 * fall - 2).sigmoid().view(-1, 1, 1, 1)
        ceiling = LOWEST_WHITE + kept * (white - LOWEST_WHITE)

        # The map lies between the pixel's largest channel and infinity: a gain that rolls off, and never clips.
        both = with_inverse(image)
        peak = both.amax(1, keepdim=True)
        brightened, darkened = brightened_and_darkened(both, peak + (1 - peak) * (-sliced(curves, both)).exp())

        fused = brightened + darkened - image
        mixed = (chroma_matrix.view(-1, 3, 3, 1, 1) * (fused - luma(fused))[:, None]).sum(2)  # greys stay grey
        normal = fused + mixed
        shift = resized(self._colour_shift(brightened, darkened, normal), image.shape[2:])
        midtones = (normal * (1 - normal)).relu()  # so that the shift tints neither black nor white
        return Parts((normal + shift * midtones) * ceiling + kept * beyond, normal * ceiling, need, curves)

    def _colour_shift(self, brightened: Tensor, darkened: Tensor, normal: Tensor) -> Tensor:
        """COSE and COMO's refinement of the pseudo-normal map, at their own size, within -1..1."""
        # By way of a whole multiple of that size, as ONNX has no operator that averages uneven areas.
        maps = resized(torch.cat([brightened, darkened, normal], dim=1), (4 * SHIFT_SIDE, 4 * SHIFT_SIDE))
        brightened, darkened, normal = squared(maps, SHIFT_SIDE).chunk(3, dim=1)
        if self.shifts is None:
            shifts = [normal - brightened, normal - darkened]
        else:
            shifts = [self.shifts[0](brightened, normal), self.shifts[1](darkened, normal)]
        shift = self.local_colour(torch.cat(shifts, dim=1))
        if self.como is not None:
            shift = shift + self.como(normal, *shifts)
        return shift.float().tanh()

    def forward(self, frame: Tensor, stride: int = EXPOSURE_STRIDE) -> Tensor:
        output, _, need, _ = self.parts(frame, self.sight.people(frame), stride)
        assert need is not None
        config, image = self.config, frame[..., ::stride, ::stride]
        chance = need.sigmoid() - config.doubt * ramp(frame.mean((1, 2, 3)), *ORDINARY_LEVEL)
        change = output.clamp(0, 1) - image
        held_back = config.restraint * ramp(change.mean((1, 2, 3)), *LARGE_LIFT)
        return image + (ramp(chance, config.gate_shut, config.gate_open) * (1 - held_back)).view(-1, 1, 1, 1) * change
