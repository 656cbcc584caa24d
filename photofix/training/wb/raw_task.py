"""Learning the illuminant of linear sensor data."""

import math
from typing import Self

import numpy as np
import torch
from torch import Tensor

from photofix.colour.camera import angle_between
from photofix.networks.fc4 import Backbone, Estimator
from photofix.networks.histograms import chroma
from photofix.training.draws import normal, random_view, seen, sometimes
from photofix.training.task import Task
from photofix.training.wb import augment
from photofix.training.wb.bre import BRE, BREConfig
from photofix.training.wb.losses import cascade_error, confidence_loss, scorer_loss
from photofix.training.wb.scenes import Scene, draw_weights

BACKBONE_RATE = 0.2  # of the learning rate, so that what was pretrained is not forgotten
SCORER_RATE = 3.0  # of its filters and what follows them
# How far a camera strays from its matrix: log deviations of its white, and of the mixing of its channels.
AMBER, GREEN, MIXING = 0.024, 0.009, 0.012
SAME_CAMERAS = 0.4  # the share of that which is left when the weights are for the training cameras
FAVOURED_SHARE = 0.5  # of each batch
NOISE = 0.15
COLOURED_LAMPS = 0.04  # the share of pictures under a light that no set has. The scorer has no place for these
VALIDATED = 100  # pictures of each set, at most; `eval wb` scores them all


class EstimatorTask(Task):
    network: Estimator
    repeats_itself = True
    frozen_norms = False
    same_cameras = False

    def __init__(self, network: Estimator) -> None:
        super().__init__()
        self.network = network
        for module in network.modules():
            if isinstance(module, Backbone):
                module.fix_first_half()

    def train(self, mode: bool = True) -> Self:
        """A small batch's statistics shake every estimate in it, so a last stretch does better on the running ones."""
        super().train(mode)
        self.network.train(mode and not self.frozen_norms)
        return self

    def parameter_groups(self) -> list[tuple[list[torch.nn.Parameter], float]]:
        groups: dict[float, list[torch.nn.Parameter]] = {1.0: [], BACKBONE_RATE: []}
        for name, value in self.named_parameters():
            if value.requires_grad:
                is_filter = ".scorer." in name and ".histograms." not in name
                rate = BACKBONE_RATE if ".trunk." in name else SCORER_RATE if is_filter else 1.0
                groups.setdefault(rate, []).append(value)
        return [(values, rate) for rate, values in groups.items()]


class RawTask(EstimatorTask):
    """The stages and the scorer have separate losses, so neither learns to lean on what the other memorised."""

    def __init__(
        self,
        network: Estimator,
        scenes: list[Scene],
        held_out: list[Scene],
        favoured: set[Scene],
        bre: BREConfig | None,
        batch_size: int,
        device: torch.device,
    ) -> None:
        super().__init__(network)
        self.held_out, self.batch_size = held_out, batch_size
        self.bre = None if bre is None else BRE(bre, network.config.width)
        self.pictures, self.illuminants = as_mean_camera(scenes, device)
        weights = draw_weights(scenes)
        if favoured:
            theirs = weights * [scene in favoured for scene in scenes]
            weights = (1 - FAVOURED_SHARE) * weights / weights.sum() + FAVOURED_SHARE * theirs / theirs.sum()
        self.lottery = augment.Lottery(weights, device)

    def forward(self, step: int) -> Tensor:
        with torch.autocast(self.pictures.device.type, enabled=False):
            linear, truth = self.batch()
        scorer = self.network.scorer
        loss = linear.new_zeros(()) if scorer is None else scorer_loss(scorer(linear), scorer.lights, truth)
        odd = sometimes(linear, COLOURED_LAMPS)
        lamp = augment.colour_of(normal(linear, 0.5) * odd, normal(linear, 0.25) * odd)
        lamp = lamp / lamp.amax(1, keepdim=True)
        linear, truth = linear * lamp, truth * lamp.flatten(1)
        if self.bre is None:
            readings = self.network.readings(linear)
            error = cascade_error(readings, truth).mean()
        else:
            error, readings = self.bre(self.network, linear, truth)
        return loss + error + confidence_loss(readings, truth)

    def validate(self, network: torch.nn.Module) -> dict[str, float]:
        scores = {} if self.bre is None else {"BRE step": float(self.bre.step)}
        for name in sorted({scene.collection for scene in self.held_out}):
            scenes = [scene for scene in self.held_out if scene.collection == name]
            scenes = scenes[:: math.ceil(len(scenes) / VALIDATED)]
            pictures, _ = as_mean_camera(scenes, self.pictures.device)
            estimates = network(pictures)[0].cpu().numpy()
            in_camera = np.linalg.solve([scene.to_mean for scene in scenes], estimates[..., None])[..., 0]
            errors = angle_between(in_camera, [scene.illuminant for scene in scenes])
            scores |= {f"{name} mean": float(errors.mean()), f"{name} median": float(np.median(errors))}
        return scores

    def batch(self) -> tuple[Tensor, Tensor]:
        """(N, 3, 64, 64) pictures up to 1 and their (N, 3) lights, as slightly different cameras would record them."""
        chosen = self.lottery.draw(self.batch_size)
        linear, truth = self.pictures[chosen], self.illuminants[chosen][..., None, None]
        view = random_view(linear, linear.shape[-1], 0.55)
        # Interpolation alone would teach that pictures are softer than they are, and their colours more mixed.
        linear = torch.where(sometimes(linear, 0.5), seen(linear, view), seen(linear, view, "nearest"))
        doubt = SAME_CAMERAS if self.same_cameras else 1
        # Daylight keeps to a narrow track. Lamps vary, and a set has only a few, which must not be learned by heart.
        lamp = 1 + 3 * (chroma(truth.clamp_min(1e-6))[:, :1] - 0.3).clamp(0, 1)
        gains = augment.colour_of(normal(linear, doubt * AMBER) * lamp, normal(linear, doubt * GREEN) * lamp.sqrt())
        mixing = torch.eye(3, device=linear.device) + augment.white_keeping_noise(linear, doubt * MIXING)
        camera = mixing * gains.view(-1, 1, 3)
        linear = augment.hide_a_box(augment.add_noise(augment.mix(camera, linear).clamp_min(0), NOISE), 0.35)
        return linear / (linear.amax((1, 2, 3), keepdim=True) + 1e-9), augment.mix(camera, truth).flatten(1)


def as_mean_camera(scenes: list[Scene], device: torch.device) -> tuple[Tensor, Tensor]:
    """(N, 3, 64, 64) linear pictures and (N, 3) illuminants."""
    to_mean = torch.tensor(np.array([scene.to_mean for scene in scenes]), dtype=torch.float32, device=device)
    pictures = torch.from_numpy(np.array([scene.linear for scene in scenes])).to(device).permute(0, 3, 1, 2)
    illuminants = torch.tensor(np.array([scene.illuminant for scene in scenes]), dtype=torch.float32, device=device)
    return augment.mix(to_mean, pictures.contiguous()).clamp_min(0), (to_mean @ illuminants[..., None])[..., 0]
