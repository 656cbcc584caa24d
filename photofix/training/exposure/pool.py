"""Training pictures on the device, a shard at a time, so that data larger than memory streams through."""

import math
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from photofix.cores import available_cores
from photofix.errors import PhotofixError
from photofix.networks.csec.sight import MASK_SIDE, Sight
from photofix.training.exposure.pictures import load_scene
from photofix.training.exposure.scenes import Kind, Scene

SIDE = 256
SHARD_PICTURES = 6000  # 1.2 GB
PASSES_PER_SHARD = 4  # reading is slower than a step, so each picture is used a few times before the next shard

# How often a scene is drawn. Real exposures are scarce, and teach what spoiling cannot.
SCENE_WEIGHT = {Kind.GOOD: 1.0, Kind.BRACKET: 5.0, Kind.PAIR: 3.0}


@dataclass(frozen=True)
class Pool:
    """An item is an input with its target. All but the pictures have one row an item."""

    pictures: Tensor  # uint8 (M, 3, SIDE, SIDE)
    people: Tensor  # (items, 2, MASK_SIDE, MASK_SIDE): the masks of people and faces
    inputs: Tensor
    targets: Tensor
    kinds: Tensor
    weights: Tensor
    brightness: Tensor  # the target's mean, 0..1
    has_mood: Tensor

    @classmethod
    def load(
        cls, scenes: Sequence[Scene], sight: Sight | None, device: torch.device, warn: Callable[[object], None]
    ) -> Pool:
        """Scenes that cannot be read are passed to `warn` and left out. Without `sight`, no people are found."""
        loaded: list[np.ndarray] = []
        items: list[tuple[int, int, int, float, float, bool]] = []
        first = 0
        with ThreadPoolExecutor(available_cores()) as threads:
            for scene, future in [(scene, threads.submit(load_scene, scene, SIDE)) for scene in scenes]:
                try:
                    loaded.append(future.result())
                except PhotofixError as error:
                    warn(f"left out: {error}")
                    continue
                inputs = range(first + (scene.kind is not Kind.GOOD), first + len(loaded[-1]))
                weight, brightness = SCENE_WEIGHT[scene.kind] / len(inputs), float(loaded[-1][0].mean()) / 255
                items += [(index, first, scene.kind, weight, brightness, scene.has_mood) for index in inputs]
                first += len(loaded[-1])
        if not loaded:
            raise PhotofixError("none of the pictures can be used", "mend the files named above")
        pictures = torch.from_numpy(np.concatenate(loaded)).to(device).permute(0, 3, 1, 2)
        columns = [torch.tensor(column, device=device) for column in zip(*items, strict=True)]
        return cls(pictures, _people(pictures, columns[1], sight), *columns)

    def take(self, items: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and targets of `items`, each float (N, 3, SIDE, SIDE) in 0..1."""
        return self.pictures[self.inputs[items]] / 255, self.pictures[self.targets[items]] / 255


@torch.no_grad()
def _people(pictures: Tensor, targets: Tensor, sight: Sight | None) -> Tensor:
    """Found once for each target, which shows them best."""
    if sight is None:
        return torch.zeros(len(targets), 2, MASK_SIDE, MASK_SIDE, device=pictures.device)
    distinct, rows = targets.unique(return_inverse=True)
    return torch.cat([sight.people(pictures[some] / 255) for some in distinct.split(16)])[rows]


class Shards[Loaded]:
    """What `load` makes of the shard for a step. It depends on the step alone, so a resumed run sees the same."""

    def __init__(self, scenes: Sequence[Scene], batch: int, load: Callable[[Sequence[Scene]], Loaded]) -> None:
        pictures = sum(len(scene.inputs) + (scene.kind is not Kind.GOOD) for scene in scenes)
        count = min(len(scenes), math.ceil(pictures / SHARD_PICTURES))
        shuffled = random.Random(0).sample(scenes, len(scenes))
        self._shards = [shuffled[start::count] for start in range(count)]
        self._steps_each = math.ceil(PASSES_PER_SHARD * pictures / count / batch)
        self._load = load
        self._held: dict[int, Loaded] = {}

    def at(self, step: int) -> Loaded:
        index = step // self._steps_each % len(self._shards)
        if index not in self._held:
            self._held.clear()
            self._held[index] = self._load(self._shards[index])
        return self._held[index]
