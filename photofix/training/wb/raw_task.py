"""Learning the illuminant of linear sensor data."""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from photofix.colour.camera import angle_between
from photofix.networks.fc4 import Estimator
from photofix.training.loop import Task
from photofix.training.wb import augment
from photofix.training.wb.bre import BRE, BREConfig
from photofix.training.wb.losses import cascade_error, confidence_loss
from photofix.training.wb.scenes import Scene, draw_weights

BACKBONE_RATE = 0.2  # of the learning rate, so that what was pretrained is not forgotten
RELIT = 0.05  # the share of pictures that get another picture's light
AMBER, GREEN = 0.05, 0.015  # log deviation of every light; more would blur what is known of likely lights


class EstimatorTask(Task):
    network: Estimator
    frozen_norms = False

    def train(self, mode: bool = True) -> Self:
        """A small batch's statistics shake every estimate in it, so a last stretch does better on the running ones."""
        super().train(mode)
        self.network.train(mode and not self.frozen_norms)
        return self

    def parameter_groups(self) -> list[tuple[list[torch.nn.Parameter], float]]:
        learning = [(".trunk." in name, value) for name, value in self.named_parameters() if value.requires_grad]
        return [
            ([value for pretrained, value in learning if not pretrained], 1.0),
            ([value for pretrained, value in learning if pretrained], BACKBONE_RATE),
        ]


class RawTask(EstimatorTask):
    def __init__(
        self,
        network: Estimator,
        scenes: list[Scene],
        held_out: list[Scene],
        bre: BREConfig | None,
        batch_size: int,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.network, self.held_out, self.batch_size = network, held_out, batch_size
        self.bre = None if bre is None else BRE(bre, network.config.width)
        self.pictures, self.illuminants = as_mean_camera(scenes, device)
        self.lottery = augment.Lottery(draw_weights(scenes), device)

    def forward(self, step: int) -> Tensor:
        with torch.autocast(self.pictures.device.type, enabled=False):
            # Every other batch keeps single pixels' colours, which interpolation mixes.
            linear, truth = self._batch("nearest" if step % 2 else "bilinear")
        if self.bre is None:
            readings = self.network.readings(linear)
            loss = cascade_error(readings, truth).mean()
        else:
            loss, readings = self.bre(self.network, linear, truth)
        return loss + confidence_loss(readings, truth)

    def validate(self, network: torch.nn.Module) -> dict[str, float]:
        scores = {} if self.bre is None else {"BRE step": float(self.bre.step)}
        for name in sorted({scene.collection for scene in self.held_out}):
            scenes = [scene for scene in self.held_out if scene.collection == name]
            pictures, _ = as_mean_camera(scenes, self.pictures.device)
            estimates = torch.cat([network(batch)[0] for batch in pictures.split(256)]).cpu().numpy()
            in_camera = np.linalg.solve([scene.to_mean for scene in scenes], estimates[..., None])[..., 0]
            errors = angle_between(in_camera, [scene.illuminant for scene in scenes])
            scores |= {f"{name} mean": float(errors.mean()), f"{name} median": float(np.median(errors))}
        return scores

    def _batch(self, mode: str) -> tuple[Tensor, Tensor]:
        chosen = self.lottery.draw(self.batch_size)
        linear = augment.reframe(self.pictures[chosen], self.pictures.shape[-1], 0.55, 20, mode)
        truth = self.illuminants[chosen][..., None, None]
        gains = torch.where(augment.sometimes(linear, RELIT), truth.roll(1, 0) / truth, 1)
        gains = gains * augment.colour_of(augment.normal(linear, AMBER), augment.normal(linear, GREEN))
        camera = (torch.eye(3, device=linear.device) + augment.white_keeping_noise(linear, 0.02)) * gains.view(-1, 1, 3)
        linear = augment.hide_a_box(augment.mix(camera, linear).clamp_min(0), 0.35)
        return linear / (linear.amax((1, 2, 3), keepdim=True) + 1e-9), augment.mix(camera, truth).flatten(1)


def as_mean_camera(scenes: list[Scene], device: torch.device) -> tuple[Tensor, Tensor]:
    """(N, 3, 64, 64) linear pictures and (N, 3) illuminants."""
    to_mean = torch.tensor(np.array([scene.to_mean for scene in scenes]), dtype=torch.float32, device=device)
    pictures = torch.from_numpy(np.array([scene.linear for scene in scenes])).to(device).permute(0, 3, 1, 2)
    illuminants = torch.tensor(np.array([scene.illuminant for scene in scenes]), dtype=torch.float32, device=device)
    return augment.mix(to_mean, pictures.contiguous()).clamp_min(0), (to_mean @ illuminants[..., None])[..., 0]
