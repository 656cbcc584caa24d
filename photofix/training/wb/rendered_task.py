"""Learning whether a finished photo has a cast, and which."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.fc4 import Estimator
from photofix.training.draws import normal, random_view, seen, sometimes, uniform
from photofix.training.wb import augment, looks
from photofix.training.wb.faults import fault_chance, grey_evidence
from photofix.training.wb.good_photos import GoodPhoto
from photofix.training.wb.losses import angular_error, cascade_error, confidence_loss
from photofix.training.wb.outdoors import taken_outdoors
from photofix.training.wb.raw_task import EstimatorTask, as_mean_camera
from photofix.training.wb.scenes import Scene, draw_weights
from photofix.training.wb.simulate import Cameras, Primaries, preset_gains, to_linear, to_srgb, wrong_gains

SIDE = 128
SCENE_SHARE = 0.32  # of a batch, when there are both linear scenes and good photos
CLOSE_UP_WEIGHT = 0.8  # against the photo that it is part of
AUTUMN, DUSK = 0.22, 0.16  # shares of the photos taken outdoors
CANDLELIGHT = 0.04  # of the others
INDOOR_WEIGHT = 1.3  # only there is warm light a fault
UNSPOILED = 0.42
CAST_WEIGHT = 3.0  # of telling cast from no cast, against a degree of error
PLACE_WEIGHT = 1.0  # of telling outdoors from indoors, which that decision rests on and would learn only slowly
_DAYLIGHT = 0.3  # the most log(R / B) in mean-camera RGB, at about 4700 K


class Batch(NamedTuple):
    srgb: Tensor  # (N, 3, SIDE, SIDE)
    illuminant: Tensor  # (N, 3) mean-camera RGB
    fault: Tensor  # (N,) how surely that light should be removed, 0..1
    outdoors: Tensor  # (N,) bool
    moody: Tensor  # (N,) bool: the picture had coloured light of its own, which `illuminant` leaves out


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
        super().__init__(network)
        self.primaries, self.batch_size = Primaries(), batch_size
        self.place = nn.Linear(network.config.width, 1)
        self.held_out = _stack([photo.srgb for photo in held_out], device)
        close_ups = {index: photo.close_up for index, photo in enumerate(photos) if photo.close_up is not None}
        origins = [*range(len(photos)), *close_ups]
        self.photos = _stack([*(photo.srgb for photo in photos), *close_ups.values()], device)
        weights = np.array([photos[index].weight for index in origins])
        weights[len(photos) :] *= CLOSE_UP_WEIGHT
        outdoors = taken_outdoors(photos)[origins]
        self.photo_lottery = augment.Lottery(weights * np.where(outdoors, 1, INDOOR_WEIGHT), device)
        self.outdoors = torch.tensor(outdoors, device=device)
        self.moody = torch.tensor([photos[index].has_mood for index in origins], device=device)
        self.scene_count = round(batch_size * SCENE_SHARE) if scenes else 0
        if scenes:
            pictures, self.lights = as_mean_camera(scenes, device)
            self.scenes = _balanced(pictures, self.lights)
            self.scene_lottery = augment.Lottery(draw_weights(scenes), device)

    def forward(self, step: int) -> Tensor:
        with torch.autocast(self.photos.device.type, enabled=False):
            srgb, truth, fault, outdoors, moody = self.batch()
        readings = self.network.readings(srgb)
        logits = torch.stack([reading.logits[:, 1] for reading in readings])
        # A wrong decision costs as much as the correction would move the photo.
        stakes = 0.5 + angular_error(readings[-1].illuminant.detach(), torch.ones_like(truth)).clamp_max(20) / 15
        cast_loss = functional.binary_cross_entropy_with_logits(logits, fault.expand_as(logits), stakes)
        # The estimate is used only where a cast is found, and a good photo's own balance is not exact.
        coloured = angular_error(truth, torch.ones_like(truth)) > 1.5
        error = (cascade_error(readings, truth) * (0.2 + coloured) * ~moody).mean()
        photos = slice(self.batch_size - self.scene_count)  # a scene's daylight may come through a window
        places = self.place(readings[-1].features[photos])[:, 0]
        place_loss = functional.binary_cross_entropy_with_logits(places, outdoors[photos].float())
        return error + CAST_WEIGHT * cast_loss + PLACE_WEIGHT * place_loss + confidence_loss(readings, truth)

    def batch(self) -> Batch:
        parts = [self._from_photos(self.batch_size - self.scene_count)]
        if self.scene_count:
            parts.append(self._from_scenes(self.scene_count))
        srgb, *labels = map(torch.cat, zip(*parts, strict=True))
        srgb = srgb + torch.randn_like(srgb[:1]) * 0.012 * uniform(srgb, 0, 1) ** 3
        return Batch(augment.hide_a_box((srgb.clamp(0, 1) * 255).round() / 255, 0.15), *labels)

    def validate(self, network: torch.nn.Module) -> dict[str, float]:
        if not len(self.held_out):
            return {}
        with torch.random.fork_rng([self.photos.device] if self.photos.is_cuda else []):
            torch.manual_seed(0)
            good = functional.interpolate(self.held_out / 255, SIDE, mode="area")
            cameras, gains = Cameras(good, self.primaries), wrong_gains(good)
            sensor = cameras.unrender(to_linear(good))
        estimates, _, chances = network(to_srgb(cameras.render(sensor * gains)))
        lights, anywhere = cameras.illuminant(gains), torch.ones(len(good), dtype=torch.bool, device=good.device)
        faults = fault_chance(lights, grey_evidence(good), anywhere, ~anywhere)
        return {
            "cast error": float(angular_error(estimates, lights).mean()),
            "casts found": float(((chances[:, 1] > 0.5) * faults).sum() / faults.sum()),
            "false alarms": float((network(good)[2][:, 1] > 0.5).float().mean()),
        }

    def _from_photos(self, count: int) -> Batch:
        chosen = self.photo_lottery.draw(count)
        srgb = seen(self.photos.index_select(0, chosen) / 255, random_view(chosen, SIDE, 0.5))
        outdoors, moody = self.outdoors[chosen], self.moody[chosen]
        # Each look has its own part of the batch, so that no shape depends on chance.
        autumn, dusk, candle = (math.ceil(count * share) for share in (AUTUMN, DUSK, CANDLELIGHT))
        for look, part, suits, is_mood in (
            (looks.in_autumn, slice(autumn), outdoors, False),
            (looks.at_dusk, slice(-dusk, None), outdoors, True),
            (looks.by_candlelight, slice(candle), ~outdoors, True),
        ):
            srgb[part] = torch.where(suits[part].view(-1, 1, 1, 1), look(srgb[part]), srgb[part])
            moody[part] |= suits[part] & is_mood
        srgb = looks.restyled(srgb)

        gains = torch.where(sometimes(srgb, UNSPOILED), 1, wrong_gains(srgb))
        sunny = outdoors & (gains[:, 0] > gains[:, 2]).flatten() & sometimes(srgb, 0.6).flatten()
        gains = torch.where((moody | sunny).view(-1, 1, 1, 1), gains.sqrt(), gains)
        cameras = Cameras(srgb, self.primaries)
        spoiled, light = _photograph(cameras.unrender(to_linear(srgb)), cameras, gains)
        return Batch(spoiled, light, fault_chance(light, grey_evidence(srgb), outdoors, moody), outdoors, moody)

    def _from_scenes(self, count: int) -> Batch:
        """Their real light is known, so most get the casts that a camera's presets would have given them."""
        chosen = self.scene_lottery.draw(count)
        sensor, real = seen(self.scenes[chosen], random_view(chosen, SIDE, 0.75)), self.lights[chosen]
        sensor = sensor * 2 ** uniform(sensor, -0.8, 1)
        daylit = (real[:, 0] / real[:, 2]).log() < _DAYLIGHT
        by_preset = sometimes(sensor, 0.5) | daylit.view(-1, 1, 1, 1)
        gains = torch.where(by_preset, preset_gains(real, self.primaries.presets), wrong_gains(sensor))
        gains = torch.where(sometimes(sensor, 0.15), 1, gains)
        spoiled, light = _photograph(sensor, Cameras(sensor, self.primaries), gains)
        # A preset's warmth is mild in daylight, and is known to be an error.
        never = torch.zeros_like(daylit)
        return Batch(spoiled, light, fault_chance(light, torch.ones_like(real[:, 0]), never, never), daylit, never)


def _photograph(sensor: Tensor, cameras: Cameras, gains: Tensor) -> tuple[Tensor, Tensor]:
    """sRGB pictures, at times too dark or too bright, and their illuminants."""
    stops = torch.where(sometimes(sensor, 0.25), uniform(sensor, -3.5, 2), normal(sensor, 0.25))
    return to_srgb(cameras.render(sensor * (gains * 2**stops))), cameras.illuminant(gains)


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


def _stack(pictures: list[np.ndarray], device: torch.device) -> Tensor:
    if not pictures:
        return torch.empty(0)
    return torch.from_numpy(np.array(pictures)).to(device).permute(0, 3, 1, 2).contiguous()
