"""torch, on the CPU, CUDA or MPS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from photofix.errors import PhotofixError
from photofix.settings import Device

# Every network runs on this one thread. Many threads that make their first CUDA calls at once stall each other.
_RUNNER = ThreadPoolExecutor(1)


def open_network(path: Path, device: Device) -> Callable[..., tuple[np.ndarray, ...]]:
    require(device)
    from photofix.networks.store import load_network  # seconds of imports, which a missing GPU need not wait for

    network = load_network(path).to(device.value).eval()

    @torch.inference_mode()
    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs = network(*(torch.tensor(array, device=device.value) for array in inputs))
        return tuple(output.cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else (outputs,)))

    return lambda *inputs: _RUNNER.submit(run, *inputs).result()


def require(device: Device) -> None:
    if not is_available(device):
        raise PhotofixError(
            f"torch finds no {device} device", "check the driver and torch's build, or use --device cpu"
        )


def is_available(device: Device) -> bool:
    return torch.get_device_module(device.value).is_available()


def device_name(device: Device) -> str:
    return torch.cuda.get_device_name() if device == Device.CUDA else "Apple GPU"
