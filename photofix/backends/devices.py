"""Settle `--backend` and `--device` into what will really be used. Imports no back end until it must."""

from dataclasses import replace
from importlib import metadata
from importlib.util import find_spec

from photofix.errors import PhotofixError
from photofix.settings import Backend, Device, Runtime

TORCH_INSTALL = "in the photofix checkout, run: pip install '.[torch]'"
ONNX_GPU_INSTALL = "run: pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"


def settle(runtime: Runtime) -> Runtime:
    """`runtime` with no `auto` left. The CPU has finished a photo before CUDA has started, so `auto` means the CPU."""
    device = Device.CPU if runtime.device == Device.AUTO else runtime.device
    backend = runtime.backend
    if backend == Backend.AUTO:
        onnx_can = device == Device.CPU or (device == Device.CUDA and installed_version("onnxruntime-gpu"))
        backend = Backend.ONNX if onnx_can else Backend.TORCH
    if backend == Backend.TORCH and find_spec("torch") is None:
        wanted = "--backend torch" if runtime.backend == Backend.TORCH else f"--device {device}"
        raise PhotofixError(f"{wanted} needs torch, which is not installed", TORCH_INSTALL)
    return replace(runtime, device=device, backend=backend)


def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
