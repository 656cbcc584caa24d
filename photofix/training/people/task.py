"""The head that finds people, as a task for the training loop: it learns the teacher's masks on spoiled photos."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.csec.sight import MASK_SIDE, PEOPLE_SIDE, Sight, SightConfig
from photofix.networks.csec.unet import resized
from photofix.training.download import downloading
from photofix.training.exposure.lessons import MixedLessons
from photofix.training.exposure.pictures import as_srgb, read_rendered
from photofix.training.exposure.pool import SIDE, Pool
from photofix.training.exposure.scenes import Scene
from photofix.training.people.teacher import label_people
from photofix.training.task import Task

PEOPLED_WEIGHT = 3.0  # how much more often a photo full of people is drawn


def new_sight() -> Sight:
    sight = Sight(SightConfig())
    with downloading(sight.config.backbone):
        source = timm.create_model(sight.config.backbone, pretrained=True).state_dict()
    sight.backbone.load_state_dict({name: source[name] for name in sight.backbone.state_dict()})
    return sight


def _overlap(found: Tensor, masks: Tensor) -> Tensor:
    """Dice's coefficient over the batch, for people and for faces: faces are too small to count in a mean."""
    return (2 * (found * masks).sum((0, 2, 3)) + 1) / ((found.square() + masks.square()).sum((0, 2, 3)) + 1)


class PeopleTask(Task):
    def __init__(
        self,
        scenes: tuple[Sequence[Scene], Sequence[Scene]],
        batch_size: int,
        device: torch.device,
        warn: Callable[[object], None],
    ) -> None:
        """`scenes` are good photos, to train on and to validate on."""
        super().__init__()
        training, validation = scenes
        self.network, self.batch_size, self.device = new_sight(), batch_size, device
        self.recipe = f"people {batch_size} {len(training)}"
        masks = label_people([as_srgb(read_rendered(scene.inputs[0], SIDE)) for scene in (*training, *validation)])
        masks = (2 * resized(masks, (MASK_SIDE, MASK_SIDE)) - 0.5).clamp(0, 1).to(device)
        masks, self.held_out_masks = masks.split([len(training), len(validation)])
        pool = Pool.load(training, None, device, warn)
        weights = 1 + PEOPLED_WEIGHT * (20 * masks[:, 0].mean((1, 2))).clamp(max=1)
        self.lessons = MixedLessons(replace(pool, people=masks, weights=weights))
        self.held_out = Pool.load(validation, None, device, warn) if validation else None

    def forward(self, step: int) -> Tensor:
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            photo, _, masks = self.lessons.batch(self.batch_size, PEOPLE_SIDE)
        logits = self.network(photo).float()
        missed = 1 - _overlap(logits.sigmoid(), masks).mean()
        return functional.binary_cross_entropy_with_logits(logits, masks) + 0.5 * missed

    def validate(self, network: nn.Module) -> dict[str, float]:
        if self.held_out is None:
            return {}
        found = torch.cat([network(some / 255).sigmoid() for some in self.held_out.pictures.split(16)])
        return dict(zip(("people", "faces"), _overlap(found, self.held_out_masks).tolist(), strict=True))
