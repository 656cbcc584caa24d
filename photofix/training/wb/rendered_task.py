"""Learning whether a finished photo has a cast, and which."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from photofix.networks.fc4 import Estimator
from photofix.training.draws import normal, sometimes, uniform
from photofix.training.wb import augment
from photofix.training.wb.good_photos import GoodPhoto
from photofix.training.wb.losses import angular_error, cascade_error, confidence_loss
from photofix.training.wb.raw_task import EstimatorTask, as_mean_camera
from photofix.training.wb.scenes import Scene, draw_weights
from photofix.training.wb.simulate import Cameras, Primaries, to_linear, to_srgb, wrong_gains

SIDE = 128
SCENE_SHARE = 0.25  # of a batch, when there are both linear scenes and good photos
UNSPOILED = 0.4
WANTED_WARMTH = 0.75  # how often warm light is no fault, in a photo that it suits
CAST_WEIGHT = 4.0  # of telling cast from no cast, against a degree of error


class RenderedTask(EstimatorTask):
    def __init__(
        self,
        network: Estimator,
        photos: list[GoodPhoto],
        scenes: list[Scene],
        held_out: list[GoodPhoto],
        batch_size: int,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.network, self.primaries, self.batch_size = network, Primaries(), batch_size
        self.photos, self.held_out = _stack(photos, device), _stack(held_out, device)
        self.photo_lottery = augment.Lottery(np.array([photo.weight for photo in photos]), device)
        self.suits_warmth = torch.tensor([photo.suits_warmth for photo in photos], device=device).view(-1, 1, 1, 1)
        self.scene_count = round(batch_size * SCENE_SHARE) if scenes else 0
        if scenes:
            pictures, illuminants = as_mean_camera(scenes, device)
            self.scenes = _balanced(pictures, illuminants)
            self.scene_lottery = augment.Lottery(draw_weights(scenes), device)

    def forward(self, step: int) -> Tensor:
        with torch.autocast(self.photos.device.type, enabled=False):
            srgb, truth, spoiled = self.batch()
        readings = self.network.readings(srgb)
        logits = torch.stack([reading.logits[:, 1] for reading in readings])
        cast_loss = functional.binary_cross_entropy_with_logits(logits, spoiled.float().expand_as(logits))
        # The estimate is used only where a cast is found, and a good photo's own balance is not exact.
        error = (cascade_error(readings, truth) * (0.3 + 0.7 * spoiled)).mean()
        return error + CAST_WEIGHT * cast_loss + confidence_loss(readings, truth)

    def batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """(N, 3, SIDE, SIDE) sRGB, (N, 3) illuminants in mean-camera RGB, and (N,) whether each has a cast."""
        chosen = self.photo_lottery.draw(self.batch_size - self.scene_count)
        linear = to_linear(_restyle(augment.reframe(self.photos[chosen] / 255, SIDE, 0.35, 10)))
        cameras = Cameras(linear, self.primaries)
        parts = [_photograph(cameras.unrender(linear), cameras, self.suits_warmth[chosen])]
        if self.scene_count:
            scenes = augment.reframe(self.scenes[self.scene_lottery.draw(self.scene_count)], SIDE, 0.7, 10)
            parts.append(_photograph(scenes * 2 ** uniform(scenes, -0.8, 1), Cameras(scenes, self.primaries), False))
        srgb, truth, spoiled = zip(*parts, strict=True)
        return augment.hide_a_box(torch.cat(srgb), 0.15), torch.cat(truth), torch.cat(spoiled)

    def validate(self, network: torch.nn.Module) -> dict[str, float]:
        if not len(self.held_out):
            return {}
        with torch.random.fork_rng([self.photos.device] if self.photos.is_cuda else []):
            torch.manual_seed(0)
            good = functional.interpolate(self.held_out / 255, SIDE, mode="area")
            cameras, gains = Cameras(good, self.primaries), wrong_gains(good)
            sensor = cameras.unrender(to_linear(good))
        estimates, _, chances = network(to_srgb(cameras.render(sensor * gains)))
        return {
            "cast error": float(angular_error(estimates, cameras.illuminant(gains)).mean()),
            "casts found": float((chances[:, 1] > 0.5).float().mean()),
            "false alarms": float((network(good)[2][:, 1] > 0.5).float().mean()),
        }


def _photograph(sensor: Tensor, cameras: Cameras, suits_warmth: Tensor | bool) -> tuple[Tensor, Tensor, Tensor]:
    """Render with a right or wrong balance, and either way at times too dark, too bright or noisy."""
    spoiled = ~sometimes(sensor, UNSPOILED)
    gains = torch.where(spoiled, wrong_gains(sensor), 1)
    # Outdoors, a camera set too warm errs by little, and warm light is more often the low sun, which is wanted.
    red, _, blue = gains.log().split(1, dim=1)
    glowing = (red - blue > (red + blue).abs()) & suits_warmth
    gains = torch.where(glowing, gains**0.6, gains)
    spoiled = spoiled & ~(glowing & sometimes(sensor, WANTED_WARMTH))
    stops = torch.where(sometimes(sensor, 0.3), uniform(sensor, -3.5, 2), normal(sensor, 0.25))
    srgb = to_srgb(cameras.render(sensor * (gains * 2**stops)))
    srgb = srgb + torch.randn_like(srgb) * 0.012 * uniform(sensor, 0, 1) ** 3
    return (srgb.clamp(0, 1) * 255).round() / 255, cameras.illuminant(gains), spoiled.flatten()


def _restyle(srgb: Tensor) -> Tensor:
    """Changes that a photographer might mean: saturation, other hues of things, lifted or tinted shadows."""
    grey = srgb.mean(1, keepdim=True)
    colour = srgb - grey
    turn = torch.where(sometimes(srgb, 0.12), uniform(srgb, -torch.pi, torch.pi), normal(srgb, 0.08))
    across = (colour.roll(1, 1) - colour.roll(-1, 1)) / 3**0.5
    saturation = (0.05 + normal(srgb, 0.25)).exp() * ~sometimes(srgb, 0.02)
    srgb = grey + colour * (turn.cos() * saturation) + across * (turn.sin() * saturation)
    toning = (uniform(srgb, -0.03, 0.06) + normal(srgb, 0.02, 3)) * sometimes(srgb, 0.25)
    return (srgb + toning * (1 - grey) ** 2).clamp(0, 1)


def _balanced(pictures: Tensor, illuminants: Tensor) -> Tensor:
    """Scenes as a camera would hold them after white balance, exposed for a mean of about an eighth."""
    balanced = pictures / illuminants[..., None, None]
    # Cut where the first channel runs out, if it does so widely: else a clipped sky would be pink.
    tops = balanced.amax((2, 3), keepdim=True)
    clipped = (balanced > 0.9 * tops).all(1).float().mean((1, 2)).view(-1, 1, 1, 1) > 0.004
    balanced = torch.where(clipped, balanced.minimum(tops.amin(1, keepdim=True)), balanced)
    shown = (balanced.amax(1, keepdim=True) > 0).float().mean((1, 2, 3), keepdim=True)
    balanced = balanced * 0.125 * shown / (balanced.mean((1, 2, 3), keepdim=True) + 1e-9)
    # Thumbnails are speckled, which a shrunken photo is not.
    return balanced.lerp(functional.avg_pool2d(balanced, 3, 1, 1, count_include_pad=False), 0.6)


def _stack(photos: list[GoodPhoto], device: torch.device) -> Tensor:
    if not photos:
        return torch.empty(0)
    return torch.from_numpy(np.array([photo.srgb for photo in photos])).to(device).permute(0, 3, 1, 2).contiguous()
