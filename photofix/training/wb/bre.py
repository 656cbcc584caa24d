"""Brightness robustness enhancement (Xie, Zhong, He, Qin and Fang, arXiv 2502.12418).

The paper gives the min-max training, the contrastive pairs and the temperature. The form of the curve, where the attack
starts, the rule for its step, the projection head and the weights of the joint loss are our reconstruction.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.fc4 import GAMMA, Estimator, Reading
from photofix.training.draws import normal, sometimes, uniform
from photofix.training.wb.losses import cascade_error

SEGMENTS = 32
FIRST_STEP = 0.1
STEP_RANGE = (0.01, 0.4)  # the paper compares fixed steps of 0.01 to 0.2
WANTED_HARM = 1.8  # the adaptive step seeks curves that multiply the error by this much
RANDOM_STARTS = 0.75  # the share of attacks that start from a random curve; the others start from the straight one
CONTRASTIVE_WEIGHT = 6.0  # against a degree of error


@dataclass(frozen=True)
class BREConfig:
    """The defaults are BRE in full; each field is one of the paper's ablations."""

    adversarial: bool = True
    contrastive: bool = True
    fixed_step: float | None = None


def bend_brightness(linear: Tensor, slopes: Tensor) -> Tensor:
    """Bend each pixel's brightness by a rising piecewise-linear curve that fixes 0 and 1, keeping its chromaticity.

    `linear` is (N, 3, H, W) in 0..1 and `slopes` (N, SEGMENTS), positive, at any scale. The brightness is the largest
    channel, so nothing clips, and is gamma-encoded, so the segments are spread over the tones that pictures have.
    """
    brightness = linear.amax(1).flatten(1).clamp(1e-9, 1) ** (1 / GAMMA)
    rises = slopes / slopes.sum(1, keepdim=True)
    position = brightness * SEGMENTS
    segment = position.long().clamp_max(SEGMENTS - 1)
    bent = (rises.cumsum(1) - rises).gather(1, segment) + rises.gather(1, segment) * (position - segment)
    return linear * ((bent / brightness) ** GAMMA).view_as(linear[:, :1])


def starting_curves(like: Tensor) -> Tensor:
    """(N, SEGMENTS) log slopes, smooth. One step from the straight curve alone would try few shapes on each picture."""
    knots = normal(like, 1, 5) * uniform(like, 0, 2) * sometimes(like, RANDOM_STARTS)
    return functional.interpolate(knots.view(len(like), 1, -1), SEGMENTS, mode="linear", align_corners=True)[:, 0]


def info_nce(before: Tensor, after: Tensor) -> Tensor:
    """Each of N embeddings `before` should be nearer its twin `after` than the 2N - 2 others. Cosine, temperature 1."""
    count = len(before)
    both = functional.normalize(torch.cat([after, before]).float(), dim=1)
    similarity = (both[count:] @ both.T).float()
    itself = torch.eye(count, 2 * count, device=both.device, dtype=torch.bool).roll(count, 1)
    return functional.cross_entropy(similarity.masked_fill(itself, -torch.inf), torch.arange(count, device=both.device))


class BRE(nn.Module):
    """The joint loss, with the state that training alone needs: the projection head and the step."""

    step: Tensor

    def __init__(self, config: BREConfig, width: int) -> None:
        super().__init__()
        self.config = config
        self.project = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 128))
        self.project.requires_grad_(config.contrastive)
        self.register_buffer("step", torch.tensor(config.fixed_step or FIRST_STEP))

    def forward(self, network: Estimator, linear: Tensor, truth: Tensor) -> tuple[Tensor, list[Reading]]:
        """The loss, and the readings before the attack. That one pass serves the attack and both losses."""
        start = starting_curves(linear).requires_grad_(self.config.adversarial)
        before = network.readings(bend_brightness(linear, start.exp()))
        error_before = cascade_error(before, truth).mean()
        if self.config.adversarial:
            (direction,) = torch.autograd.grad(error_before, start, retain_graph=True)
        else:
            direction = torch.randn_like(start)
        # To first order this is a step of that length on slopes that sum to 1, but none can turn negative.
        attacked = start.detach() + SEGMENTS * self.step * functional.normalize(direction, dim=1)
        after = network.readings(bend_brightness(linear, attacked.exp()))
        error_after = cascade_error(after, truth).mean()
        if self.config.fixed_step is None:
            self._adapt_step(error_after.detach() / error_before.detach())

        loss = (error_before + error_after) / 2
        if self.config.contrastive:
            loss = loss + CONTRASTIVE_WEIGHT * info_nce(*(self.project(each[0].features) for each in (before, after)))
        return loss, before

    def _adapt_step(self, harm: Tensor) -> None:
        """Longer while the network shrugs the curves off, shorter when they overwhelm it."""
        self.step.mul_((WANTED_HARM / harm) ** 0.02).clamp_(*STEP_RANGE)
