"""Settle `--backend` and `--device` into what will really be used. Imports no back end until it must."""

from dataclasses import replace
from importlib.util import find_spec
from shutil import which

from photofix.cores import available_cores
from photofix.extras import missing_extra
from photofix.settings import Backend, Device, Runtime

ONNX_GPU_INSTALL = "run: pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"

_PHOTOS_A_CORE_FOR_CUDA = 150  # see docs/gpu.md


def settle(runtime: Runtime) -> Runtime:
    """`runtime` with no `auto` left. The CPU has finished a photo before CUDA has started, so `auto` means the CPU."""
    device = Device.CPU if runtime.device == Device.AUTO else runtime.device
    backend = runtime.backend
    if backend == Backend.AUTO:
        onnx_gpu = device == Device.CUDA and installed_version("onnxruntime-gpu") and not torch_reaches(device)
        backend = Backend.ONNX if device == Device.CPU or onnx_gpu else Backend.TORCH
    if backend == Backend.TORCH and find_spec("torch") is None:
        wanted = "--backend torch" if runtime.backend == Backend.TORCH else f"--device {device}"
        raise missing_extra(wanted, "torch")
    return replace(runtime, device=device, backend=backend)


def for_batch(runtime: Runtime, photo_count: int) -> Runtime:
    """`runtime`, with `--device auto` as CUDA if there is one and the job is long enough to repay its start."""
    worthwhile = photo_count >= _PHOTOS_A_CORE_FOR_CUDA * available_cores()
    if runtime.device != Device.AUTO or runtime.backend == Backend.ONNX or not worthwhile:
        return runtime
    # Looking for the driver first spares every other machine the import of torch.
    return replace(runtime, device=Device.CUDA) if which("nvidia-smi") and torch_reaches(Device.CUDA) else runtime


def rendering_device(runtime: Runtime) -> Device:
    """A GPU renders through torch. With `onnxruntime-gpu` alone, only the networks run there."""
    runtime = settle(runtime)
    on_gpu = runtime.device != Device.CPU and (runtime.backend == Backend.TORCH or torch_reaches(runtime.device))
    return runtime.device if on_gpu else Device.CPU


def encodes_jpeg(runtime: Runtime) -> bool:
    """Whether the device that renders can encode JPEG too: CUDA can, with the `cuda` extra."""
    return rendering_device(runtime) == Device.CUDA and bool(find_spec("nvidia") and find_spec("nvidia.nvimgcodec"))


def installed_version(distribution: str) -> str | None:
    from importlib import metadata  # slow to import, and the CPU never needs it

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def torch_reaches(device: Device) -> bool:
    if find_spec("torch") is None:
        return False
    from photofix.backends.torch_device import is_available

    return is_available(device)
