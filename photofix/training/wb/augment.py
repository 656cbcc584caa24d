"""Random changes to whole batches, made on the batch's device without waiting for it."""

import numpy as np
import torch
from torch import Tensor

from photofix.networks.histograms import colour
from photofix.training.draws import normal, sometimes, uniform


class Lottery:
    """Draws indices in proportion to `weights`."""

    def __init__(self, weights: np.ndarray, device: torch.device) -> None:
        self.edges = torch.tensor(np.cumsum(weights)[:-1] / weights.sum(), dtype=torch.float32, device=device)

    def draw(self, count: int) -> Tensor:
        return torch.searchsorted(self.edges, torch.rand(count, device=self.edges.device))


def mix(matrices: Tensor, pictures: Tensor) -> Tensor:
    """Each of (N, 3, 3) matrices on the pixels of its own (N, 3, H, W) picture."""
    return (matrices @ pictures.flatten(2)).view_as(pictures)


def white_keeping_noise(like: Tensor, deviation: float) -> Tensor:
    """(N, 3, 3) to add to a colour matrix: each row sums to 0."""
    noise = normal(like, deviation, 9).view(-1, 3, 3)
    return noise - noise.mean(2, keepdim=True)


def colour_of(amber: Tensor, green: Tensor) -> Tensor:
    """(N, 3, 1, 1) gains with green at 1, from log(R / B) and log(G / sqrt(RB))."""
    return colour(torch.cat([amber, green], 1))


def add_noise(linear: Tensor, most: float) -> Tensor:
    """Shot noise, usually faint, and up to `most` of the mean brightness. One pattern serves the batch, for speed."""
    deviation = (linear * linear.mean((1, 2, 3), keepdim=True)).clamp_min(1e-20).sqrt() * uniform(linear, 0, 1) ** 3
    return (linear + most * torch.randn_like(linear[:1]) * deviation).clamp_min(0)


def hide_a_box(pictures: Tensor, chance: float) -> Tensor:
    """Black out a rectangle, as a masked chart or a transparent part is."""
    places = torch.linspace(0, 1, pictures.shape[-1], device=pictures.device)
    reach = uniform(pictures, 0.04, 0.25, 2) * sometimes(pictures, chance)
    outside = (places - uniform(pictures, 0, 1, 2)).abs() >= reach
    return pictures * (outside[:, :1] | outside[:, 1:].transpose(2, 3))
