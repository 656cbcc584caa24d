"""Losses on illuminant estimates."""

import torch
from torch import Tensor
from torch.nn import functional

from photofix.networks.fc4 import Reading

CLOSE_DEGREES = 3.0  # the confidence that users see is the chance of being this close


def angular_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """Degrees between (N, 3) colours. The chord's arcsine, unlike the usual arccosine, has a finite slope at 0."""
    chord = (functional.normalize(estimate, dim=1) - functional.normalize(truth, dim=1)).norm(dim=1)
    return torch.rad2deg(2 * torch.asin(chord / 2))


def cascade_error(readings: list[Reading], truth: Tensor) -> Tensor:
    """(N,) C4's multiply-accumulate loss: the mean error of the running products. For one stage it is FC4's loss."""
    return torch.stack([angular_error(reading.illuminant, truth) for reading in readings]).mean(0)


def confidence_loss(readings: list[Reading], truth: Tensor) -> Tensor:
    """Teaches each stage to tell whether its estimate is close."""
    logits = torch.stack([reading.logits[:, 0] for reading in readings])
    errors = torch.stack([angular_error(reading.illuminant.detach(), truth) for reading in readings])
    return functional.binary_cross_entropy_with_logits(logits, (errors < CLOSE_DEGREES).float())
