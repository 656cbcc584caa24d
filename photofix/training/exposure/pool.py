"""Training pictures on the device, a shard at a time, so that data larger than memory streams through."""

import math
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from photofix.errors import PhotofixError
from photofix.settings import available_cores
from photofix.training.exposure.pictures import load_scene
from photofix.training.exposure.scenes import Kind, Scene

SIDE = 256
SHARD_PICTURES = 6000  # 1.2 GB
PASSES_PER_SHARD = 4  # reading is slower than a step, so each picture is used a few times before the next shard

# How often a scene is drawn. Real exposures are scarce, and teach what spoiling cannot.
SCENE_WEIGHT = {Kind.GOOD: 1.0, Kind.BRACKET: 5.0, Kind.PAIR: 2.0}


@dataclass(frozen=True)
class Pool:
    """`pictures` is uint8 (M, 3, SIDE, SIDE). The rest are (items,): an item is an input with its target."""

    pictures: Tensor
    inputs: Tensor
    targets: Tensor
    kinds: Tensor
    weights: Tensor
    brightness: Tensor  # the target's mean, 0..1
    has_mood: Tensor

    @classmethod
    def load(cls, scenes: Sequence[Scene], device: torch.device, warn: Callable[[object], None]) -> "Pool":
        """Scenes that cannot be read are passed to `warn` and left out."""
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
        return cls(pictures, *(torch.tensor(column, device=device) for column in zip(*items, strict=True)))

    def take(self, items: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and targets of `items`, each float (N, 3, SIDE, SIDE) in 0..1."""
        return self.pictures[self.inputs[items]].contiguous() / 255, self.pictures[
            self.targets[items]
        ].contiguous() / 255


class Shards:
    """The pool for a step. It depends on the step alone, so that a resumed run sees what an unbroken one would."""

    def __init__(
        self, scenes: Sequence[Scene], batch: int, device: torch.device, warn: Callable[[object], None]
    ) -> None:
        pictures = sum(len(scene.inputs) + (scene.kind is not Kind.GOOD) for scene in scenes)
        count = min(len(scenes), math.ceil(pictures / SHARD_PICTURES))
        shuffled = random.Random(0).sample(scenes, len(scenes))
        self._shards = [shuffled[start::count] for start in range(count)]
        self._steps_each = math.ceil(PASSES_PER_SHARD * pictures / count / batch)
        self._device, self._warn = device, warn
        self._held: dict[int, Pool] = {}

    def at(self, step: int) -> Pool:
        index = step // self._steps_each % len(self._shards)
        if index not in self._held:
            self._held.clear()
            self._held[index] = Pool.load(self._shards[index], self._device, self._warn)
        return self._held[index]
