"""Random values for each picture of a batch `like`, made on its device and shaped to broadcast over it."""

import torch
from torch import Tensor


def uniform(like: Tensor, low: float, high: float, columns: int = 1) -> Tensor:
    """(N, columns, 1, 1)."""
    return torch.empty(len(like), columns, 1, 1, device=like.device).uniform_(low, high)


def normal(like: Tensor, deviation: float, columns: int = 1) -> Tensor:
    return torch.empty(len(like), columns, 1, 1, device=like.device).normal_(0, deviation)


def sometimes(like: Tensor, chance: float) -> Tensor:
    return uniform(like, 0, 1) < chance
