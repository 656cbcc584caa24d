"""Where light might fall in a photo: masks (N, 1, H, W) in 0..1 whose edges follow the photo's."""

import torch
from torch import Tensor
from torch.nn import functional

from photofix.networks.csec.maps import luma
from photofix.networks.csec.unet import resized
from photofix.training.draws import smooth_noise, sometimes, uniform


def coordinates(like: Tensor) -> tuple[Tensor, Tensor]:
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


def _outlined(srgb: Tensor, mask: Tensor) -> Tensor:
    return snapped((10 * (snapped(mask, luma(srgb)) - 0.5)).sigmoid(), luma(srgb))


def _region(srgb: Tensor, score: Tensor, thresholds: tuple[float, float]) -> Tensor:
    """1 where `score` passes a threshold, drawn in standard deviations about its mean."""
    score = resized(functional.avg_pool2d(score, 4), srgb.shape[2:])
    threshold = score.mean((2, 3), keepdim=True) + uniform(srgb, *thresholds) * score.std((2, 3), keepdim=True)
    return _outlined(srgb, (30 * (score - threshold)).sigmoid())


def sunlit(srgb: Tensor) -> Tensor:
    """The brightest part, which tends to be high up and blue."""
    _, y = coordinates(srgb)
    blue = uniform(srgb, 0, 1) * (srgb[:, 2:] - srgb[:, :1])
    score = luma(srgb) + blue + uniform(srgb, 0, 0.2) * smooth_noise(srgb, 4) - uniform(srgb, 0, 0.25) * y
    return _region(srgb, score, (-0.4, 1.2))


def subject(srgb: Tensor) -> Tensor:
    """What is near the middle, bright, and coloured more like the middle than the rim."""
    x, y = coordinates(srgb)
    middle = (-(((x - uniform(srgb, -0.3, 0.3)) / 0.45) ** 2) - ((y - 0.15) / 0.8) ** 2).exp()
    colours = torch.cat([luma(srgb), 2.5 * (srgb - luma(srgb))], dim=1)
    inside, outside = (
        (colours * weight).mean((2, 3), keepdim=True) / weight.mean((2, 3), keepdim=True)
        for weight in (middle**2, (1 - middle) ** 4)
    )
    likeness = ((colours - (inside + outside) / 2) * functional.normalize(inside - outside)).sum(1, keepdim=True)
    return _region(srgb, luma(srgb) + 0.2 * (4 * likeness).tanh() + 0.3 * middle, (0.4, 1.3))


def figures(srgb: Tensor, people: Tensor) -> Tensor:
    """The people of a coarse pair of masks (N, 2, h, w), give or take, with an edge as sharp as real light leaves.

    A soft edge, or one that the masks give away, would teach the network to draw a halo.
    """
    rough = resized(people.amax(1, keepdim=True), srgb.shape[2:])
    edge = uniform(srgb, 0.45, 0.8) + 0.12 * smooth_noise(srgb, 12).clamp(-2, 1.5)
    return (60 * (_outlined(srgb, rough) / 2 + rough / 2 - edge)).sigmoid()


def opening(like: Tensor) -> Tensor:
    """A window, or all that lies round a made-up subject. Its edge is exact, as that of no real photo's mask is."""
    x, y = coordinates(like)
    across = (x - uniform(like, -0.4, 0.4)) / uniform(like, 0.3, 0.9)
    down = (y - uniform(like, 0, 0.7)) / uniform(like, 0.7, 1.4)
    round_subject = across**2 + down**2 - 1 + 0.35 * smooth_noise(like, 7)
    sideways = uniform(like, 0.2, 0.7) - (x - uniform(like, -0.9, 0.9)).abs()
    window = torch.minimum(sideways, uniform(like, 0.3, 0.9) - (y - uniform(like, -0.8, 0)).abs())
    return (len(x) * torch.where(sometimes(like, 0.5), round_subject / 2, window)).sigmoid()
