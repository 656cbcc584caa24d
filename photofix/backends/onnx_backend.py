"""ONNX Runtime, on the CPU or through its CUDA provider."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from photofix.backends.devices import ONNX_GPU_INSTALL
from photofix.errors import PhotofixError
from photofix.settings import Device
from photofix.weights_folder import DAMAGED_REMEDY, EXPOSURE_NETWORK, check_format

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library is imported

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

CUDA = "CUDAExecutionProvider"
FATAL_ONLY = 4


def open_network(path: Path, device: Device) -> Callable[..., tuple[np.ndarray, ...]]:
    providers = _providers(device)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY  # failures reach the user as exceptions
    # One thread: the other cores are decoding meanwhile, and sums then come out the same whatever `--jobs` is.
    options.intra_op_num_threads = 1
    if device == Device.CPU:
        if path.stem == EXPOSURE_NETWORK:  # optimising halves a run, but for this graph it takes as long as two
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = False  # so that rendering gets the same pages, and need not fault in new ones
    try:
        session = onnxruntime.InferenceSession(path, options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no base class
        if device == Device.CUDA:
            open_network(path, Device.CPU)  # blames the file, if the file is to blame
            raise PhotofixError("ONNX Runtime cannot start CUDA", "check `nvidia-smi`, or use --device cpu") from error
        raise PhotofixError("the weights are damaged", DAMAGED_REMEDY, path) from error
    if device == Device.CUDA and CUDA not in session.get_providers():
        raise PhotofixError("ONNX Runtime cannot load CUDA", f"check `nvidia-smi`; if that works, {ONNX_GPU_INSTALL}")
    check_format(session.get_modelmeta().custom_metadata_map, path)
    names = [argument.name for argument in session.get_inputs()]

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        try:
            return tuple(session.run(None, dict(zip(names, inputs, strict=True))))
        except InvalidArgument as error:
            raise PhotofixError("these weights are for another network", DAMAGED_REMEDY, path) from error

    return run


def _providers(device: Device) -> list:
    if device == Device.CPU:
        return ["CPUExecutionProvider"]
    if CUDA not in onnxruntime.get_available_providers():
        raise PhotofixError("this ONNX Runtime has no CUDA support", ONNX_GPU_INSTALL)
    onnxruntime.preload_dlls()  # finds the CUDA and cuDNN that pip installed
    return [(CUDA, {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"})]
