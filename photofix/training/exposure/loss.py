"""CSEC's loss (Eq. 8 to 10), and the terms for the shipped wiring's gate and curves."""

from dataclasses import dataclass

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.csec.maps import Parts
from photofix.training.exposure.metrics import ssim

NEEDS_NOTHING = (0.003, 0.02)  # mean distance to the target over which the gate's label goes from 0 to 1
_VGG_TO_RELU_3_3 = 16


@dataclass(frozen=True)
class LossWeights:
    """The first five defaults are those of the authors' code; the paper gives none."""

    l1: float = 1.0
    cosine: float = 0.5
    ssim: float = 1.0
    vgg: float = 0.01
    pseudo_normal: float = 0.1
    gate: float = 0.08
    smoothness: float = 0.1


def vgg_features() -> nn.Module:
    """VGG-16 up to relu3_3, with ImageNet weights from the Hugging Face hub or its cache."""
    layers = timm.create_model("vgg16.tv_in1k", pretrained=True).get_submodule("features").children()
    return nn.Sequential(*list(layers)[:_VGG_TO_RELU_3_3])


class Loss:
    def __init__(self, weights: LossWeights, device: torch.device) -> None:
        self.weights = weights
        if weights.vgg:
            self._vgg = vgg_features().to(device).eval().requires_grad_(False)
            self._mean, self._deviation = torch.tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD], device=device)[
                ..., None, None
            ]

    def __call__(self, parts: Parts, photo: Tensor, target: Tensor) -> Tensor:
        weights, output = self.weights, parts.output.float()
        with torch.autocast(photo.device.type, enabled=False):
            each = (
                weights.l1 * (output - target).abs().mean((1, 2, 3))
                + weights.cosine * (1 - _cosine(output, target))
                + weights.ssim * (1 - ssim(output, target))
                + weights.pseudo_normal * (parts.pseudo_normal - target).abs().mean((1, 2, 3))
            )
        if weights.vgg:
            seen, wanted = (self._vgg((picture - self._mean) / self._deviation) for picture in (output, target))
            each = each + weights.vgg * (seen - wanted).float().abs().mean((1, 2, 3))
        if parts.need is None or parts.curves is None:
            return each.mean()

        low, high = NEEDS_NOTHING
        need = (((photo - target).abs().mean((1, 2, 3)) - low) / (high - low)).clamp(0, 1)
        # Leaving a photo alone is the gate's job, so the rest may commit itself to a repair.
        repair = (each * (0.3 + 0.7 * need)).mean()
        gate = functional.binary_cross_entropy_with_logits(parts.need, need)
        return repair + weights.gate * gate + weights.smoothness * _roughness(parts.curves)


def _cosine(first: Tensor, second: Tensor) -> Tensor:
    """The mean cosine between colours, (N,). torch's own is many times slower over three channels."""
    a, b = first + 0.01, second + 0.01  # gives black a direction
    return ((a * b).sum(1) * (a.square().sum(1) * b.square().sum(1) + 1e-12).rsqrt()).mean((1, 2))


def _roughness(curves: Tensor) -> Tensor:
    """Change from place to place shows as halos and blotches; a kink in a curve, as banding or a flat patch."""
    across = curves.diff(dim=2).square().mean() + curves.diff(dim=3).square().mean()
    return across + 0.03 * curves.diff(n=2, dim=1).square().mean()
