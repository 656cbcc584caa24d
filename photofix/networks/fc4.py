"""FC4 (Hu, Wang and Lin, CVPR 2017): every place estimates the illuminant, and says how much it should count.

The pooling is the paper's four-channel form. The features are ours: a small network on log-chroma, joined if asked by a
pretrained backbone that recognises things. For sensor data, a `Scorer` of histograms can give a second opinion.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.colour.camera import SRGB_TO_MEAN_CAMERA
from photofix.networks.histograms import chroma
from photofix.networks.layers import convolution
from photofix.networks.scorer import Scorer

COLOUR_SIDE = 64  # the log-chroma network's input; it answers on a grid an eighth as fine
GAMMA = 2.2
_TINY = 1e-9  # a floor, never a term: the ONNX optimiser drops the addition of so little
_BLACK = 0.004  # of the mean brightness: keeps the logarithm of noise in bounds


@dataclass(frozen=True)
class FC4Config:
    rendered: bool = False  # takes encoded sRGB, not linear mean-camera RGB
    width: int = 96
    backbone: str = ""  # a timm MobileNet
    backbone_blocks: int = 0
    backbone_side: int = 0  # pictures are enlarged to this for it, as it knows things at about the size it learned them
    histograms: bool = False  # has a `Scorer`


class Reading(NamedTuple):
    """What one stage makes of a batch."""

    illuminant: Tensor  # (N, 3) mean-camera RGB, unit length
    attention: Tensor  # (N, h, w), summing to 1
    logits: Tensor  # (N, 2): that the estimate is close, and that there is a cast at all
    features: Tensor  # (N, width)


class Stage(nn.Module):
    """Improves on a guess at the illuminant, looking at the picture as balanced by that guess."""

    def __init__(self, config: FC4Config) -> None:
        super().__init__()
        width, self.rendered = config.width, config.rendered
        self.colour = nn.Sequential(
            convolution(8, 32, stride=2),
            convolution(32, width // 2, stride=2),
            convolution(width // 2, width // 2),
            convolution(width // 2, width, stride=2),
        )
        self.backbone = Backbone(config) if config.backbone else None
        self.context = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
        self.join = convolution(width, width)
        self.head = nn.Conv2d(width, 4, 1)
        self.judge = nn.Sequential(nn.Linear(width + 4, width), nn.ReLU(), nn.Linear(width, 2))
        nn.init.normal_(self.head.weight, std=1e-2)

    def forward(self, picture: Tensor, linear: Tensor, guess: Tensor) -> Reading:
        """`picture` is the network's input, `linear` its (N, 3, 64, 64) mean-camera RGB, and `guess` (N, 3)."""
        balanced = linear / guess[..., None, None]
        balanced = balanced / balanced.mean((1, 2, 3), keepdim=True).clamp_min(_TINY)
        features = self.colour(_log_chroma(balanced, guess).contiguous(memory_format=torch.channels_last))
        if self.backbone is not None:
            seen = picture if self.rendered else (balanced / (balanced + 2) + 1e-4) ** (1 / GAMMA)
            features = features + functional.interpolate(self.backbone(seen), features.shape[2:])
        summary = torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1)
        features = self.join(features + self.context(summary)[..., None, None])

        answers = self.head(features).float()
        local = functional.normalize((answers[:, :3] / 4).exp(), dim=1)
        attention = answers[:, 3].flatten(1).softmax(1).view_as(answers[:, 3])
        illuminant = functional.normalize(guess * pool(local, attention), dim=1)

        pooled, cast = features.mean((2, 3)).float(), 4 * _chroma(illuminant.detach())
        return Reading(illuminant, attention, self.judge(torch.cat([pooled, cast, cast.abs()], 1)).float(), pooled)


class Estimator(nn.Module):
    """One or more stages, each refining the last one's answer. The first starts from the grey-world estimate."""

    to_camera: Tensor

    def __init__(self, config: FC4Config, stages: int) -> None:
        super().__init__()
        self.config = config
        self.stages = nn.ModuleList(Stage(config) for _ in range(stages))
        self.scorer = Scorer() if config.histograms else None
        self.register_buffer("to_camera", torch.tensor(SRGB_TO_MEAN_CAMERA).float()[..., None, None], persistent=False)

    def readings(self, picture: Tensor) -> list[Reading]:
        """Each stage's reading of (N, 3, H, W) pictures. Black pixels count as hidden."""
        linear = picture.clamp_min(0)
        if self.config.rendered:
            with torch.autocast(picture.device.type, enabled=False):
                linear = functional.conv2d(functional.adaptive_avg_pool2d(linear**GAMMA, COLOUR_SIDE), self.to_camera)
        mean = linear.mean((2, 3))
        guess = functional.normalize((mean + 1e-3 * mean.mean(1, keepdim=True)).clamp_min(_TINY), dim=1)
        readings = []
        for stage in self.stages:
            readings.append(stage(picture, linear, guess))
            guess = readings[-1].illuminant
        return readings

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Illuminant, attention and two chances, as in a `Reading`: the stages' answer, joined with the scorer's."""
        if self.scorer is None:
            return self._with_mirror(picture)
        # A slightly closer, softer view has other noise and meets the strides elsewhere.
        closer = functional.interpolate(picture[..., 1:, 1:], picture.shape[2:], mode="bilinear")
        views, count = torch.cat([picture, closer]).clamp_min(0), picture.shape[0]
        estimates, attention, chances = self._with_mirror(views)
        scores = self.scorer(views)
        illuminant, close = self.scorer.join(
            (scores[:count] + scores[count:]) / 2, estimates[:count] + estimates[count:]
        )
        return illuminant, attention[:count], torch.stack([close, chances[:count, 1]], 1)

    def _with_mirror(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The last stage's answer, as the mean over each picture and its mirror image."""
        last, count = self.readings(torch.cat([picture, picture.flip(3)]))[-1], picture.shape[0]
        illuminant = functional.normalize(last.illuminant[:count] + last.illuminant[count:], dim=1)
        attention = (last.attention[:count] + last.attention[count:].flip(2)) / 2
        return illuminant, attention, ((last.logits[:count] + last.logits[count:]) / 2).sigmoid()


class FC4(Estimator):
    def __init__(self, config: FC4Config) -> None:
        super().__init__(config, stages=1)


class Backbone(nn.Module):
    """The first blocks of a timm MobileNet, on sRGB-like pictures, projected to the stage's width."""

    def __init__(self, config: FC4Config) -> None:
        super().__init__()
        self.name, self.blocks, self.side = config.backbone, config.backbone_blocks, config.backbone_side
        self.trunk = self._trunk(pretrained=False)
        with torch.no_grad():
            channels = self.trunk.eval()(torch.zeros(1, 3, 32, 32)).shape[1]
        self.trunk.train()
        self.project = nn.Sequential(
            nn.Conv2d(channels, config.width, 1, bias=False), nn.BatchNorm2d(config.width), nn.Dropout2d(0.1)
        )

    def load_pretrained(self) -> None:
        """Downloads the ImageNet weights."""
        self.trunk.load_state_dict(self._trunk(pretrained=True).state_dict())

    def fix_first_half(self) -> None:
        """Those blocks find the same edges in any picture, and teaching them takes half of a step's time."""
        self.trunk[: len(self.trunk) - (self.blocks + 1) // 2].requires_grad_(False)

    def forward(self, picture: Tensor) -> Tensor:
        picture = (picture - 0.45) / 0.225
        if self.side > picture.shape[3]:
            picture = functional.interpolate(picture, self.side, mode="bilinear")
        return self.project(self.trunk(picture.contiguous(memory_format=torch.channels_last)))

    def _trunk(self, pretrained: bool) -> nn.Sequential:
        import timm

        whole: nn.Module = timm.create_model(self.name, pretrained=pretrained)
        blocks = [block for stage in whole.get_submodule("blocks").children() for block in stage.children()]
        return nn.Sequential(whole.get_submodule("conv_stem"), whole.get_submodule("bn1"), *blocks[: self.blocks])


def pool(local: Tensor, confidence: Tensor) -> Tensor:
    """Confidence-weighted pooling: (N, 3, h, w) unit estimates and (N, h, w) weights to one (N, 3) unit estimate."""
    return functional.normalize((local * confidence[:, None]).sum((2, 3)), dim=1)


def _chroma(linear: Tensor) -> Tensor:
    """`chroma` with green doubled, which gives both channels a like spread."""
    amber, green = chroma(linear).split(1, dim=1)
    return torch.cat([amber, 2 * green], 1)


def _log_chroma(balanced: Tensor, guess: Tensor) -> Tensor:
    """Eight channels: log-chroma, log brightness, RGB, and the guess, since not all lights are likely."""
    lifted = balanced + _BLACK
    prior = _chroma(guess)[..., None, None].expand(-1, -1, *balanced.shape[2:])
    return torch.cat([2 * _chroma(lifted), lifted[:, 1:2].log() / 2, 4 * balanced / (balanced + 3) - 1, 2 * prior], 1)
