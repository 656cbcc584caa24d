"""From data and choices to a task that the training loop can run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from photofix.errors import PhotofixError, UsageError
from photofix.networks.c4 import C4
from photofix.networks.fc4 import FC4, Backbone, Estimator, FC4Config
from photofix.networks.scorer import Scorer
from photofix.networks.store import load_network
from photofix.training.download import downloading
from photofix.training.wb import rendered_task, scenes
from photofix.training.wb.bre import BREConfig
from photofix.training.wb.data import Data
from photofix.training.wb.presets import BACKBONES, Architecture, Kind, Recipe
from photofix.training.wb.raw_task import EstimatorTask, RawTask
from photofix.training.wb.scenes import is_set_aside, split

NETWORKS: dict[Architecture, type[FC4] | type[C4]] = {Architecture.FC4: FC4, Architecture.C4: C4}


def new_network(kind: Kind, recipe: Recipe) -> Estimator:
    backbone, blocks = BACKBONES[recipe.features]
    config = FC4Config(
        kind is Kind.RENDERED,
        backbone=backbone,
        backbone_blocks=blocks,
        backbone_side=recipe.backbone_side,
        histograms=recipe.histograms,
    )
    network = NETWORKS[recipe.architecture](config)
    for module in network.modules():
        if isinstance(module, Backbone):
            with downloading(backbone, "go online, or give --from shipped or --backbone none"):
                module.load_pretrained()
    return network


def stored_network(path: Path, architecture: Architecture | None) -> Estimator:
    """The weights in `path`. As in the C4 paper, a trained FC4 can start all three stages of a cascade."""
    stored = load_network(path)
    if not isinstance(stored, Estimator):
        raise PhotofixError("not white-balance weights", "give a folder written by `photofix train wb`", path)
    if architecture is None or type(stored) is NETWORKS[architecture]:
        return stored
    network = NETWORKS[architecture](stored.config)
    for stage in network.stages:
        stage.load_state_dict(stored.stages[0].state_dict())
    network.scorer = stored.scorer
    return network


def set_histograms(network: Estimator, wanted: bool) -> None:
    """Add, keep or drop the scorer."""
    network.config = replace(network.config, histograms=wanted)
    network.scorer = (network.scorer or Scorer()) if wanted else None


def make_task(
    network: Estimator,
    data: Data,
    hold_out: list[str],
    bre: BREConfig | None,
    batch_size: int,
    device: torch.device,
    favour: Sequence[str] = (),
) -> EstimatorTask:
    """Unless `hold_out` names scenes to validate on, one place in twenty is set aside."""
    kept, held_out = split(data.scenes, hold_out)
    task: EstimatorTask
    if network.config.rendered:
        photos = [photo for photo in data.photos if not is_set_aside(photo.group)]
        if not photos:
            raise UsageError("no good photos to train on", "add a folder of photos whose colour is right")
        unseen = [photo for photo in data.photos if is_set_aside(photo.group)]
        task = rendered_task.RenderedTask(network, photos, kept, unseen, batch_size, device)
    else:
        if not hold_out:
            held_out = [scene for scene in kept if is_set_aside(scene.place[1])]
            kept = [scene for scene in kept if not is_set_aside(scene.place[1])]
        if not kept:
            raise UsageError("no pictures are left to train on", "hold out less, or add data")
        task = RawTask(network, kept, held_out, set(split(kept, favour)[1]), bre, batch_size, device)
    amounts = f"{len(kept)} scenes without {sorted(hold_out)}, favouring {sorted(favour)}, {len(data.photos)} photos"
    task.recipe = f"{type(network).__name__} {network.config}; {bre}; {amounts}, batches of {batch_size}"
    return task


def example_input(network: Estimator) -> Tensor:
    """A picture of the size that the product gives the network."""
    side = rendered_task.SIDE if network.config.rendered else scenes.SIDE
    patches = torch.rand(1, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    return torch.nn.functional.interpolate(patches, side, mode="bilinear")
