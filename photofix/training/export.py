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
from photofix.networks.store import in_bytes, is_large_kernel, load_network, serialise_network
from photofix.weights_folder import FORMAT_KEY, FORMAT_VERSION

_FEW_WEIGHTS = 2048  # not worth a node, which takes time to load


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
    _compact(graph)
    helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION)})
    return model


def _compact(graph: onnx.GraphProto) -> None:
    """Store the weights as finely as the safetensors file does, with nodes that turn them back into float32."""
    for tensor in list(graph.initializer):
        del tensor.metadata_props[:]
        name, values = tensor.name, numpy_helper.to_array(tensor)
        if values.dtype != np.float32 or values.ndim < 2 or values.size <= _FEW_WEIGHTS:
            continue
        if is_large_kernel(values.shape):
            counts, step = in_bytes(torch.tensor(values))
            tensor.CopyFrom(numpy_helper.from_array(counts.numpy(), f"{name}.bytes"))
            graph.initializer.append(numpy_helper.from_array(step.numpy(), f"{name}.step"))
            graph.node.insert(0, helper.make_node("Mul", [f"{name}.counts", f"{name}.step"], [name]))
            name += ".counts"
        else:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
        graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
