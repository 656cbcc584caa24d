"""Losses on illuminant estimates."""

import torch
from torch import Tensor
from torch.nn import functional

from photofix.networks.fc4 import Reading
from photofix.networks.histograms import AMBER, GREEN, chroma, colour
from photofix.networks.scorer import CLOSE_DEGREES

_LABEL_BLUR = 0.6  # in steps of the grid of lights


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


def scorer_loss(log_chances: Tensor, lights: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy of (N, L) chances of (L, 2) `lights`, which keeps them honest, and the error of their mean."""
    amber, green = (lights - chroma(truth.clamp_min(1e-6))[:, None]).unbind(2)
    wanted = (-((amber / AMBER.step).square() + (green / GREEN.step).square()) / (2 * _LABEL_BLUR**2)).softmax(1)
    mean = (log_chances.exp()[..., None] * lights).sum(1)
    return (angular_error(colour(mean), truth) / 2 - (wanted * log_chances).sum(1)).mean()
