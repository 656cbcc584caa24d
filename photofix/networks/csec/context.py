"""What a photo shows and how its tones are spread: the knowledge that tells night from underexposure."""

from typing import Any, Self, cast

import timm
import torch
from torch import Tensor, nn

from photofix.networks.csec.maps import luma

BINS = 32
_IMAGENET_MEAN, _IMAGENET_DEVIATION = 0.45, 0.226


def histograms(image: Tensor) -> Tensor:
    """Root-scaled soft histograms of luma and of the largest and smallest channel, (N, 3 * BINS)."""
    tones = torch.cat([luma(image), image.amax(1, keepdim=True), image.amin(1, keepdim=True)], dim=1).flatten(2)
    place = tones.clamp(min=0) ** 0.7 * (BINS - 1)  # finer bins in the shadows, where a dark photo has all its pixels
    bins = torch.arange(BINS, device=image.device, dtype=image.dtype)[:, None]
    return ((1 - (place[:, :, None] - bins).abs()).relu().mean(3) * BINS + 1e-6).sqrt().flatten(1)


class Context(nn.Module):
    """An ImageNet backbone and the histograms, as a coarse map (N, width, h, w) and a summary (N, width)."""

    def __init__(self, backbone: str, width: int) -> None:
        super().__init__()
        self.backbone_name = backbone
        self.backbone = timm.create_model(backbone, features_only=True, out_indices=(4,))
        self.backbone.requires_grad_(False)  # or it would learn the few thousand training photos by heart
        channels = cast(Any, self.backbone).feature_info.channels()[0]
        self.local = nn.Sequential(nn.Dropout2d(0.2), nn.Conv2d(channels, width, 1), nn.BatchNorm2d(width), nn.ReLU())
        self.summary = nn.Sequential(
            nn.Linear(width + 3 * BINS, 2 * width), nn.ReLU(), nn.Linear(2 * width, width), nn.ReLU()
        )

    def load_pretrained(self) -> None:
        """Fetch the backbone's ImageNet weights from the Hugging Face hub, or from its cache."""
        source = timm.create_model(self.backbone_name, pretrained=True).state_dict()
        self.backbone.load_state_dict({name: source[name] for name in self.backbone.state_dict()})

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.eval()
        return self

    def forward(self, image: Tensor, thumbnail: Tensor) -> tuple[Tensor, Tensor]:
        # The backbone recognises little in a very dark frame, so those are shown to it brighter.
        gain = (0.25 / (luma(thumbnail).mean((2, 3), keepdim=True) + 0.01)).clamp(min=1)
        visible = image * gain / (1 + image * (gain - 1))
        visible = ((visible - _IMAGENET_MEAN) / _IMAGENET_DEVIATION).contiguous(memory_format=torch.channels_last)
        local = self.local(self.backbone(visible)[0])
        return local, self.summary(torch.cat([local.mean((2, 3)), histograms(thumbnail)], dim=1))
