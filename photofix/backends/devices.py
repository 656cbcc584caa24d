"""Settle `--backend` and `--device` into what will really be used. Imports no back end until it must."""

from dataclasses import replace
from importlib.util import find_spec
from shutil import which

from photofix.extras import missing_extra
from photofix.settings import Backend, Device, Runtime, available_cores

ONNX_GPU_INSTALL = "run: pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"

_PHOTOS_A_CORE_FOR_CUDA = 50


def settle(runtime: Runtime) -> Runtime:
    """`runtime` with no `auto` left. The CPU has finished a photo before CUDA has started, so `auto` means the CPU."""
    device = Device.CPU if runtime.device == Device.AUTO else runtime.device
    backend = runtime.backend
    if backend == Backend.AUTO:
        onnx_can = device == Device.CPU or (device == Device.CUDA and installed_version("onnxruntime-gpu"))
        backend = Backend.ONNX if onnx_can else Backend.TORCH
    if backend == Backend.TORCH and not torch_is_installed():
        wanted = "--backend torch" if runtime.backend == Backend.TORCH else f"--device {device}"
        raise missing_extra(wanted, "torch")
    return replace(runtime, device=device, backend=backend)


def for_batch(runtime: Runtime, photo_count: int) -> Runtime:
    """`runtime`, with `--device auto` as CUDA if there is one and the job is long enough to repay its start."""
    worthwhile = photo_count >= _PHOTOS_A_CORE_FOR_CUDA * available_cores()
    if runtime.device != Device.AUTO or runtime.backend == Backend.ONNX or not worthwhile:
        return runtime
    if which("nvidia-smi") is None or not torch_is_installed():  # spares other machines the import of torch
        return runtime
    from photofix.backends.torch_backend import is_available

    return replace(runtime, device=Device.CUDA) if is_available(Device.CUDA) else runtime


def installed_version(distribution: str) -> str | None:
    from importlib import metadata  # slow to import, and the CPU never needs it

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def torch_is_installed() -> bool:
    return find_spec("torch") is not None
