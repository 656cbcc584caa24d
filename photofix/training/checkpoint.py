"""A run's whole state in one versioned safetensors file, so that a killed run goes on where it stopped."""

import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.optim import Optimizer

from photofix.errors import PhotofixError
from photofix.files.atomic import atomic_write
from photofix.weights_folder import FORMAT_KEY, FORMAT_VERSION, check_format

_START_AFRESH = "give another -o folder, or delete this file to start afresh"


@dataclass
class RunState:
    """`recipe` is whatever must be the same for a checkpoint to belong to this run."""

    modules: nn.ModuleDict
    optimiser: Optimizer
    recipe: str
    step: int = 0
    seconds: float = 0.0

    def save(self, path: Path) -> None:
        tensors = {f"modules.{name}": tensor for name, tensor in self.modules.state_dict().items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{name}": tensor for name, tensor in moments.items()}
        metadata = {
            FORMAT_KEY: str(FORMAT_VERSION),
            "recipe": self.recipe,
            "position": json.dumps([self.step, self.seconds]),
        }
        tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        with atomic_write(path, overwrite=True) as file:
            file.write(safetensors.torch.save(tensors, metadata))

    def restore(self, path: Path) -> None:
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
            check_format(metadata, path)
            if metadata["recipe"] != self.recipe:
                raise PhotofixError("this checkpoint is from a run with other data or settings", _START_AFRESH, path)
            weights, optimiser = {}, self.optimiser.state_dict()
            for key, tensor in safetensors.torch.load_file(path).items():
                owner, name = key.split(".", 1)
                if owner == "modules":
                    weights[name] = tensor
                else:
                    index, name = name.split(".", 1)
                    optimiser["state"].setdefault(int(index), {})[name] = tensor
            self.modules.load_state_dict(weights)
            self.optimiser.load_state_dict(optimiser)
            self.step, self.seconds = json.loads(metadata["position"])
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise PhotofixError("damaged checkpoint", _START_AFRESH, path) from error
