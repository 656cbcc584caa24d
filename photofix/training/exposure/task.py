"""The exposure network, its data and its loss, as a task for the training loop."""

import hashlib
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from photofix.errors import UsageError
from photofix.networks.csec.paper import PaperConfig, PaperCSEC
from photofix.networks.csec.shipped import CSEC, CSECConfig
from photofix.networks.csec.sight import Sight
from photofix.networks.store import load_network
from photofix.training.draws import uniform
from photofix.training.exposure.lessons import Batch, MixedLessons, PlainLessons
from photofix.training.exposure.loss import Loss, LossWeights
from photofix.training.exposure.metrics import psnr
from photofix.training.exposure.pool import Pool, Shards
from photofix.training.exposure.presets import Recipe, Wiring
from photofix.training.exposure.scenes import Kind, Scene, Split
from photofix.training.task import Task

HELD_OUT_SHARE = 0.03
VALIDATION_SCENES = 200


def load_sight(weights: Path) -> Sight:
    """From a file of its own, or out of an exposure network's."""
    network = load_network(weights)
    sight = network.sight if isinstance(network, CSEC) else network
    if not isinstance(sight, Sight):
        raise UsageError("these weights find no people", "give a folder written by `photofix train people`", weights)
    return sight


def starting_network(wiring: Wiring, weights: Path | None, sight: Sight) -> CSEC | PaperCSEC:
    """The network in the file `weights`, or a new one with this `sight`."""
    if weights is not None:
        network = load_network(weights)
        if not isinstance(network, CSEC | PaperCSEC):
            raise UsageError("not an exposure network", "give a folder written by `photofix train exposure`", weights)
        if isinstance(network, CSEC):
            network.config = replace(network.config, restraint=0)  # someone's own look is given in full
        return network
    if wiring is Wiring.PAPER:
        return PaperCSEC(PaperConfig())
    network = CSEC(
        CSECConfig(sight.config.backbone, cose=wiring is not Wiring.NO_COSE, como=wiring is not Wiring.NO_COMO)
    )
    network.sight.load_state_dict(sight.state_dict())
    return network


def divide(scenes: Sequence[Scene], validation: Sequence[Scene]) -> tuple[list[Scene], list[Scene]]:
    """Scenes to train on and to validate on. Without any for validation, a few are set aside; tests stay unseen."""
    training = [scene for scene in scenes if scene.split is Split.TRAIN]
    held_out = list(validation) or [scene for scene in scenes if scene.split is Split.VALID]
    if not held_out:
        held_out = random.Random(0).sample(training, round(HELD_OUT_SHARE * len(training)))
    unseen = {path.resolve() for scene in held_out for path in scene.inputs}
    training = [scene for scene in training if scene.inputs[0].resolve() not in unseen]
    if not training:
        raise UsageError("found nothing to train on", "see docs/training.md for the layouts that are read")
    return training, random.Random(0).sample(held_out, min(len(held_out), VALIDATION_SCENES))


class ExposureTask(Task):
    network: CSEC | PaperCSEC

    def __init__(
        self,
        network: CSEC | PaperCSEC,
        sight: Sight,
        recipe: Recipe,
        scenes: tuple[Sequence[Scene], Sequence[Scene]],
        device: torch.device,
        warn: Callable[[object], None],
    ) -> None:
        """`scenes` is what `divide` returns. `sight` finds the people for a network that cannot."""
        super().__init__()
        training, validation = scenes
        if not recipe.spoiling and any(scene.kind is Kind.GOOD for scene in training):
            raise UsageError("the paper preset needs a reference for every photo", "give it pairs or brackets only")
        self.network, self.settings = network, recipe
        names = hashlib.sha256(repr([[path.name for path in scene.inputs] for scene in training]).encode())
        self.recipe = f"{network.config} {replace(recipe, steps=0)} {names.hexdigest()}"  # more steps may follow
        finder = network.sight if isinstance(network, CSEC) else sight if recipe.spoiling else None
        load = partial(Pool.load, sight=finder and finder.to(device), device=device, warn=warn)
        lessons = partial(MixedLessons, correct=self._correct) if recipe.spoiling else PlainLessons
        self.shards = Shards(training, recipe.batch_size, lambda shard: lessons(load(shard)))
        self.held_out = Pool.load(validation, None, device, warn) if validation else None
        self.device = device
        weights = LossWeights(ssim=recipe.ssim_weight, vgg=recipe.vgg_weight)
        self.loss = Loss(weights if recipe.spoiling else replace(weights, faces=0, spill=0), device)

    def forward(self, step: int) -> Tensor:
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            photo, target, people = self.shards.at(step).batch(self.settings.batch_size, self.settings.side)
        found = people * uniform(people, 0.4, 1.6).clamp(max=1)  # they are found less surely in a bad photo
        stride = self.settings.stride
        parts = self.network.parts(photo, found, stride)
        return self.loss(parts, Batch(photo[..., ::stride, ::stride], target[..., ::stride, ::stride], people))

    def _correct(self, photo: Tensor, people: Tensor) -> Tensor:
        result = self.network.eval().parts(photo, people).output.clamp(0, 1)
        self.network.train()
        return result

    def validate(self, network: nn.Module) -> dict[str, float]:
        """`psnr` of pairs and brackets, and how many levels of 255 good photos are `moved`, both at proxy size."""
        if (pool := self.held_out) is None:
            return {}
        found = []
        for items in torch.arange(len(pool.inputs), device=pool.inputs.device).split(16):
            photo, target = pool.take(items)
            result = network(photo, stride=1)
            found.append(torch.stack([psnr(result, target), 255 * (result - photo).abs().mean((1, 2, 3))]))
        decibels, moved = torch.cat(found, dim=1)
        is_good = pool.kinds == Kind.GOOD
        scores = {"psnr": decibels[~is_good], "moved": moved[is_good]}
        return {name: float(values.mean()) for name, values in scores.items() if len(values)}

    def example(self) -> Tensor:
        """A dark picture at proxy size, on which to compare the exported networks."""
        pool = self.held_out or self.shards.at(0).pool
        return 0.4 * pool.take(pool.inputs.new_zeros(1))[0]
