"""Write a trained network as safetensors and as ONNX, once the two are seen to agree."""

import logging
import os
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from photofix.errors import PhotofixError
from photofix.files.atomic import atomic_write
from photofix.networks.layers import norms_folded
from photofix.networks.store import load_network, serialise_network
from photofix.weights_folder import FORMAT_KEY, FORMAT_VERSION


def export(network: nn.Module, name: str, folder: Path, example: Sequence[Tensor], tolerance: float = 4e-3) -> float:
    """Write `name`.safetensors and `name`.onnx, and return the largest difference between their outputs.

    `example` fixes the shapes of the ONNX inputs, and should be a picture that the network changes.
    """
    stored = serialise_network(network)
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "network.safetensors")).write_bytes(stored)
        network = load_network(path)  # with the rounding that users get
    inputs = tuple(tensor.cpu() for tensor in example)
    graph = _as_onnx(network, inputs).SerializeToString()

    with torch.no_grad():
        expected = network(*inputs)
    outputs = zip([expected] if isinstance(expected, Tensor) else expected, _run(graph, inputs), strict=True)
    difference = float(np.max([np.abs(a.numpy() - b).max() for a, b in outputs]))
    if not difference <= tolerance:
        raise PhotofixError(f"ONNX and torch differ by {difference:.2g}", "the checkpoint is kept", folder)

    for suffix, contents in (("safetensors", stored), ("onnx", graph)):
        with atomic_write(folder / f"{name}.{suffix}", overwrite=True) as file:
            file.write(contents)
    return difference


def _run(graph: bytes, inputs: tuple[Tensor, ...]) -> list[np.ndarray]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library is imported
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    return session.run(None, {slot.name: x.numpy() for slot, x in zip(session.get_inputs(), inputs, strict=True)})


def _as_onnx(network: nn.Module, inputs: tuple[Tensor, ...]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(norms_folded(network), inputs, opset_version=20, verbose=False)
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained
    del graph.value_info[:]
    _store_kernels_as_half(graph)
    helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION)})
    return model


def _store_kernels_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file. ONNX Runtime folds the casts when it loads, and computes in float32."""
    for tensor in graph.initializer:
        del tensor.metadata_props[:]
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) > 1 and np.prod(tensor.dims) > 2048:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
