"""Random values for each picture of a batch `like`, made on its device and shaped to broadcast over it."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float, columns: int = 1) -> Tensor:
    """(N, columns, 1, 1)."""
    return torch.empty(len(like), columns, 1, 1, device=like.device).uniform_(low, high)


def normal(like: Tensor, deviation: float, columns: int = 1) -> Tensor:
    return torch.empty(len(like), columns, 1, 1, device=like.device).normal_(0, deviation)


def sometimes(like: Tensor, chance: float) -> Tensor:
    return uniform(like, 0, 1) < chance


def smooth_noise(like: Tensor, cells: int) -> Tensor:
    """(N, 1, H, W), with `cells` independent values of deviation 1 along a side."""
    coarse = torch.randn(len(like), 1, cells, cells, device=like.device)
    return functional.interpolate(coarse, like.shape[2:], mode="bicubic", align_corners=True)


def random_view(like: Tensor, side: int, smallest: float) -> Tensor:
    """A crop, at least `smallest` of the width and of the height and perhaps mirrored, for `seen` to take."""
    scale = uniform(like, math.log(smallest), 0.15, 2).clamp(max=0).exp().flatten(1)
    shift = uniform(like, -1, 1, 2).flatten(1) * (1 - scale)
    scale[:, 0] *= torch.where(sometimes(like, 0.5), -1, 1).flatten()
    transform = torch.cat([scale.diag_embed(), shift[:, :, None]], dim=2)
    return functional.affine_grid(transform, [len(like), 1, side, side], align_corners=False)


def seen(pictures: Tensor, view: Tensor, mode: str = "bilinear") -> Tensor:
    """(N, C, H, W) of any size through a `random_view`, as (N, C, side, side)."""
    return functional.grid_sample(pictures, view, mode, padding_mode="border", align_corners=False)
