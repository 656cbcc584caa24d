"""Give good photos the faults of real ones.

Pictures are sRGB (N, 3, H, W) in 0..1. A fault returns (input, target), and is drawn afresh for each picture.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from photofix.networks.csec.maps import luma
from photofix.networks.csec.unet import resized
from photofix.training.draws import sometimes, uniform


def saturated(srgb: Tensor, factor: Tensor) -> Tensor:
    return torch.lerp(luma(srgb), srgb, factor).clamp(0, 1)


def exposed(srgb: Tensor, stops: Tensor) -> Tensor:
    """What a camera would have rendered with `stops` more light: undo a random tone curve, scale, render again.

    The curve has a toe of random depth, and a shoulder from a hard clip to the long roll-off of a RAW developer.
    """
    toe = uniform(srgb, 0, 0.055)  # at 0.055 this is sRGB's curve; nearer 0, shadows fall off more slowly
    power = uniform(srgb, 1.5, 2.3)
    shoulder = 1 - uniform(srgb, -3.5, 0.7).exp().clamp(max=1)
    floor = (toe / (1 + toe)) ** power
    linear = (((srgb + toe) / (1 + toe)) ** power - floor) / (1 - floor)
    scene = linear / (1 - shoulder * linear) * 2**stops
    linear = (scene / (1 + shoulder * scene)).clamp(0, 1)
    return ((linear * (1 - floor) + floor) ** (1 / power) * (1 + toe) - toe).clamp(0, 1)


def unspoiled(srgb: Tensor) -> tuple[Tensor, Tensor]:
    return srgb, srgb


def misexposed(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """Too dark or too bright all over. Mild errors are the common ones.

    The target stops short of the original: meters go wrong on scenes that really are darker or brighter than most.
    """
    under = sometimes(srgb, 0.55)
    photo = exposed(srgb, torch.where(under, -0.6 - 4.4 * uniform(srgb, 0, 1) ** 1.8, uniform(srgb, 0.8, 2.6)))
    return photo, torch.lerp(photo, srgb, torch.where(under, 0.88, 0.7))


def flattened(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """Dull and a little dark, like a RAW file developed without a tone curve."""
    steepness = uniform(srgb, 1.15, 1.8)
    raised = (srgb + uniform(srgb, 0.005, 0.06)) ** (1 / steepness)
    flat = raised / (raised + (1.15 - srgb) ** (1 / steepness))
    flat = torch.lerp(flat, srgb, uniform(srgb, 0, 0.4))
    return saturated(flat * uniform(srgb, 0.55, 1.05), uniform(srgb, 0.7, 1.0)), srgb


def _noise_field(like: Tensor, cells: int) -> Tensor:
    coarse = torch.randn(len(like), 1, cells, cells, device=like.device)
    return functional.interpolate(coarse, like.shape[2:], mode="bicubic", align_corners=True)


def _coordinates(like: Tensor) -> tuple[Tensor, Tensor]:
    """x and y from -1 to 1, ready to broadcast."""
    y, x = (torch.linspace(-1, 1, size, device=like.device) for size in like.shape[2:])
    return x, y[:, None]


def snapped(mask: Tensor, guide: Tensor, detail: float = 2e-3) -> Tensor:
    """`mask` moved onto the edges of `guide`, by a guided filter (He, Sun and Tang, 2010) at a quarter of the size.

    Variance in `guide` below `detail` counts as texture, not as an edge.
    """
    small = functional.avg_pool2d(torch.cat([guide, mask, guide * guide, guide * mask], dim=1), 4)
    g, m, gg, gm = functional.avg_pool2d(small, 5, 1, 2, count_include_pad=False).chunk(4, dim=1)
    slope = (gm - g * m) / (gg - g * g + detail)
    line = functional.avg_pool2d(torch.cat([slope, m - slope * g], dim=1), 3, 1, 1, count_include_pad=False)
    slope, offset = resized(line, guide.shape[2:]).chunk(2, dim=1)
    return (slope * guide + offset).clamp(0, 1)


def shaded(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """Exposed for the brightest part, which tends to be high up and blue, with the rest in shadow."""
    brightness = luma(srgb)
    _, y = _coordinates(srgb)
    lit = (
        brightness
        + uniform(srgb, 0, 1) * (srgb[:, 2:] - srgb[:, :1])
        + uniform(srgb, 0, 0.2) * _noise_field(srgb, 4)
        - uniform(srgb, 0, 0.25) * y
    )
    return _exposed_for(srgb, _region(srgb, lit, (-0.4, 1.2))), srgb


def _subject(srgb: Tensor) -> Tensor:
    """High on what is near the middle, coloured more like the middle than the rim, and warm as skin."""
    x, y = _coordinates(srgb)
    middle = (-(((x - uniform(srgb, -0.3, 0.3)) / 0.45) ** 2) - ((y - 0.15) / 0.8) ** 2).exp()
    colours = torch.cat([luma(srgb), 2.5 * (srgb - luma(srgb))], dim=1)
    inside, outside = (
        (colours * weight).mean((2, 3), keepdim=True) / weight.mean((2, 3), keepdim=True)
        for weight in (middle**2, (1 - middle) ** 4)
    )
    likeness = ((colours - (inside + outside) / 2) * functional.normalize(inside - outside)).sum(1, keepdim=True)
    warmth = (srgb[:, :1] - srgb[:, 2:]).clamp(max=0.2)
    return 0.2 * ((4 * likeness).tanh() + 1.5 * middle + uniform(srgb, 0, 3) * warmth)


def subject_shaded(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """The subject in shadow, before a background that is right or too bright."""
    return _exposed_for(srgb, _region(srgb, -_subject(srgb), (-0.6, 0.2))), srgb


def low_key(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """No fault: a well-lit subject in dark surroundings, which few good photos show and which is to stay as it is."""
    subject = _region(srgb, _subject(srgb) + luma(srgb), (0.4, 1.3))
    moody = exposed(srgb, torch.lerp(uniform(srgb, -5, -2.5), uniform(srgb, -0.4, 0.1), subject))
    return moody, moody


def _region(srgb: Tensor, score: Tensor, thresholds: tuple[float, float]) -> Tensor:
    """1 where `score` passes a threshold, drawn in standard deviations about its mean; edges follow the photo's."""
    score = resized(functional.avg_pool2d(score, 4), srgb.shape[2:])
    threshold = score.mean((2, 3), keepdim=True) + uniform(srgb, *thresholds) * score.std((2, 3), keepdim=True)
    mask = snapped((30 * (score - threshold)).sigmoid(), luma(srgb))
    return snapped((10 * (mask - 0.5)).sigmoid(), luma(srgb))


def _exposed_for(srgb: Tensor, lit: Tensor) -> Tensor:
    return exposed(srgb, torch.lerp(uniform(srgb, -3.8, -1.5), uniform(srgb, -0.3, 1.0), lit))


def backlit(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """A dark subject before another photo's light, seen round it or through a window.

    Cutting the scene together gives the exact edge between the two lights that no mask of a real photo has.
    """
    x, y = _coordinates(srgb)
    across = (x - uniform(srgb, -0.4, 0.4)) / uniform(srgb, 0.3, 0.9)
    down = (y - uniform(srgb, 0, 0.7)) / uniform(srgb, 0.7, 1.4)
    round_subject = across**2 + down**2 - 1 + 0.35 * _noise_field(srgb, 7)
    sideways = uniform(srgb, 0.2, 0.7) - (x - uniform(srgb, -0.9, 0.9)).abs()
    window = torch.minimum(sideways, uniform(srgb, 0.3, 0.9) - (y - uniform(srgb, -0.8, 0)).abs())
    lit = (len(x) * torch.where(sometimes(srgb, 0.5), round_subject / 2, window)).sigmoid()
    behind = exposed(srgb.roll(1, 0), uniform(srgb, 0, 1.5))
    glare = uniform(srgb, 0, 1) ** 3 * 0.04
    subject = exposed(srgb, uniform(srgb, -4, -1.3)) * (1 - glare) + glare
    return torch.lerp(subject, behind, lit), torch.lerp(srgb, torch.lerp(behind, srgb.roll(1, 0), 0.4), lit)


def stretched(srgb: Tensor) -> tuple[Tensor, Tensor]:
    """Blocked shadows and blown highlights in one frame."""
    pivot = uniform(srgb, 0.4, 0.7)
    harsh = (srgb / pivot) ** uniform(srgb, 1.4, 2.1) * pivot
    return torch.lerp(harsh, srgb / (luma(srgb) + 1e-4) * luma(harsh), uniform(srgb, 0.4, 1)).clamp(0, 1), srgb


def random_view(pictures: Tensor, side: int, smallest: float) -> Tensor:
    """A crop of (N, C, H, W), at least `smallest` of the width and of the height, perhaps mirrored, as a square."""
    scale = uniform(pictures, math.log(smallest), 0.15, 2).clamp(max=0).exp().flatten(1)
    shift = uniform(pictures, -1, 1, 2).flatten(1) * (1 - scale)
    scale[:, 0] *= torch.where(sometimes(pictures, 0.5), -1, 1).flatten()
    transform = torch.cat([scale.diag_embed(), shift[:, :, None]], dim=2)
    grid = functional.affine_grid(transform, [len(pictures), 1, side, side], align_corners=False)
    return functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
