"""The networks in torch, on the CPU, CUDA or MPS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from photofix.backends.torch_device import send, start
from photofix.networks.layers import norms_folded
from photofix.networks.replay import Replayed
from photofix.settings import Device

# Every network runs on this one thread. Many threads that make their first CUDA calls at once stall each other.
_RUNNER = ThreadPoolExecutor(1)


def open_network(path: Path, device: Device) -> Callable[..., tuple[np.ndarray, ...]]:
    start(device)
    from photofix.networks.store import load_network  # seconds of imports, which a missing GPU need not wait for

    network = norms_folded(load_network(path)).to(device.value)

    def forward(*inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = network(*inputs)
        return outputs if isinstance(outputs, tuple) else (outputs,)

    @cache
    def recording(*shapes: torch.Size) -> tuple[list[Tensor], Replayed[tuple[Tensor, ...]]]:
        slots = [torch.empty(shape, device=device.value) for shape in shapes]
        return slots, Replayed(lambda: forward(*slots))

    @torch.inference_mode()
    def launch(*arrays: np.ndarray) -> tuple[Tensor, ...]:
        inputs = [send(array, device) for array in arrays]
        if device != Device.CUDA:
            return forward(*inputs)
        slots, replay = recording(*(each.shape for each in inputs))
        for slot, each in zip(slots, inputs, strict=True):
            slot.copy_(each)
        return tuple(output.clone() for output in replay())

    return lambda *arrays: tuple(output.cpu().numpy() for output in _RUNNER.submit(launch, *arrays).result())
