"""Networks on disk: safetensors that also say how to rebuild the network. Nothing is unpickled."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from photofix.errors import PhotofixError
from photofix.networks.c4 import C4
from photofix.networks.csec.paper import PaperConfig, PaperCSEC
from photofix.networks.csec.shipped import CSEC, CSECConfig
from photofix.networks.csec.sight import Sight, SightConfig
from photofix.networks.fc4 import FC4, FC4Config
from photofix.weights_folder import DAMAGED_REMEDY, FORMAT_KEY, FORMAT_VERSION, check_format

# Stored name -> (network, config). A network is built as `Network(config)` and keeps `self.config`, a flat dataclass.
ARCHITECTURES: dict[str, tuple[Any, Any]] = {
    "csec": (CSEC, CSECConfig),
    "sight": (Sight, SightConfig),
    "csec-paper": (PaperCSEC, PaperConfig),
    "fc4": (FC4, FC4Config),
    "c4": (C4, FC4Config),
}

_LARGE_KERNEL = 4096  # weights; smaller ones add little to a file, and are hurt more by rounding
_STEP = ".step"  # after a kernel's name, for what its bytes count


def serialise_network(network: Any) -> bytes:
    """The contents of a `.safetensors` file for `network`."""
    architecture = next(name for name, (kind, _) in ARCHITECTURES.items() if type(network) is kind)
    metadata = {
        FORMAT_KEY: str(FORMAT_VERSION),
        "architecture": architecture,
        "config": json.dumps(asdict(network.config)),
    }
    tensors = {}
    for name, tensor in network.state_dict().items():
        if is_large_kernel(tensor.shape):
            tensors[name], tensors[name + _STEP] = in_bytes(tensor)
        else:  # vectors stay whole, since a batch-norm variance can leave half's range
            tensors[name] = tensor.half() if tensor.is_floating_point() and tensor.ndim > 1 else tensor
    return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, metadata)


def load_network(path: Path) -> nn.Module:
    """The network in `path`: float32, on the CPU, in evaluation mode."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        check_format(metadata, path)
        kind, config = ARCHITECTURES[metadata["architecture"]]
        network: nn.Module = kind(config(**json.loads(metadata["config"])))
        tensors = safetensors.torch.load_file(path)
        for name in [name.removesuffix(_STEP) for name in tensors if name.endswith(_STEP)]:
            tensors[name] = tensors[name] * tensors.pop(name + _STEP)
        network.load_state_dict(tensors)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise PhotofixError("damaged weights", DAMAGED_REMEDY, path) from error
    return network.eval()


def is_large_kernel(shape: Sequence[int]) -> bool:
    return len(shape) == 4 and shape[2] == shape[3] and math.prod(shape) > _LARGE_KERNEL


def in_bytes(kernel: Tensor) -> tuple[Tensor, Tensor]:
    """A convolution's kernel as int8 counts, and each output channel's step.

    Folding a batch norm into a kernel that was stored so changes only the steps, and loses nothing more.
    """
    step = kernel.abs().amax((1, 2, 3), keepdim=True).clamp_min(1e-20) / 127
    return (kernel / step).round().to(torch.int8), step
