"""A torch device: whether it is there, and copies to and from it."""

from functools import cache
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from photofix.errors import PhotofixError
from photofix.settings import Device


def is_available(device: Device) -> bool:
    return torch.get_device_module(device.value).is_available()


def device_name(device: Device) -> str:
    return torch.cuda.get_device_name() if device == Device.CUDA else "Apple GPU"


def require(device: Device) -> None:
    if not is_available(device):
        raise PhotofixError(
            f"torch finds no {device} device", "check the driver and torch's build, or use --device cpu"
        )


def start(device: Device) -> None:
    """Require it, and set it up for correcting photos."""
    require(device)
    if device == Device.CUDA and find_spec("cuda"):  # NVIDIA's bindings, which come with torch on Linux
        _sleep_while_waiting()


def send(array: np.ndarray, device: Device) -> Tensor:
    """To CUDA through pinned memory, so that the copy waits neither for earlier work nor for this process's turn."""
    tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    return tensor.pin_memory().cuda(non_blocking=True) if device == Device.CUDA else tensor.to(device.value)


def pinned(size: int) -> memoryview:
    """So many bytes that CUDA reads in place, where it would have other memory copied first. torch reuses them."""
    start(Device.CUDA)
    return torch.empty(size, dtype=torch.uint8, pin_memory=True).numpy().data


@cache
def _sleep_while_waiting() -> None:
    """A thread that waits for CUDA otherwise spins, on a core that could be decoding the next photo."""
    from cuda.bindings import driver

    driver.cuInit(0)
    driver.cuDevicePrimaryCtxSetFlags(torch.cuda.current_device(), driver.CUctx_flags.CU_CTX_SCHED_BLOCKING_SYNC)
