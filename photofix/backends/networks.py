"""The networks behind one call, whichever back end runs them."""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from photofix.backends.devices import installed_version, rendering_device, settle
from photofix.errors import PhotofixError
from photofix.settings import Backend, Device, Runtime
from photofix.weights_folder import DAMAGED_REMEDY, SHIPPED, find_weights

Network = Callable[..., tuple[np.ndarray, ...]]

_loaded: dict[tuple, Network] = {}
_loading: defaultdict[tuple, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class Description:
    """What `photofix info` shows."""

    backend: Backend
    device: Device
    device_name: str
    installed: dict[str, str | None]  # version of each back end's distribution; None if it is absent
    weights: dict[str, Path]
    fingerprint: str


class Networks:
    """Cheap to make and safe to share between threads: each network is loaded once a process, on first use."""

    def __init__(self, runtime: Runtime | None = None) -> None:
        self.runtime = settle(runtime or Runtime())

    def run(self, name: str, *inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        """The outputs of network `name` for float32 (N, C, H, W) inputs."""
        outputs = self.load(name)(*(np.ascontiguousarray(array, np.float32) for array in inputs))
        if not all(np.isfinite(output).all() for output in outputs):
            raise PhotofixError("the weights are damaged", DAMAGED_REMEDY, self._path(name))
        return outputs

    def load(self, name: str) -> Network:
        path = self._path(name)
        # The time is part of the key, so that a long-lived process sees weights that were trained again.
        key = (path, path.stat().st_mtime_ns, self.runtime.device)
        with _loading[key]:
            if key not in _loaded:
                _loaded[key] = self.import_backend().open_network(path, self.runtime.device)
            return _loaded[key]

    def import_backend(self) -> ModuleType:
        """The part of the first `load` that holds the GIL."""
        return import_module(f"photofix.backends.{self.runtime.backend}_backend")

    def fingerprint(self) -> str:
        """Changes when any weights in use do, and not when they move."""
        import hashlib  # slow to import, and only a batch needs it

        digest = hashlib.sha256()
        for path in self._paths().values():
            digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    def describe(self) -> Description:
        """Loads every network first, so that what it reports is known to work."""
        weights = self._paths()
        for name in weights:
            self.load(name)
        installed = {name: installed_version(name) for name in ("onnxruntime", "onnxruntime-gpu", "torch")}
        backend, device = self.runtime.backend, self.runtime.device
        return Description(backend, device, self._device_name(), installed, weights, self.fingerprint())

    def _path(self, name: str) -> Path:
        return find_weights(
            name, ".onnx" if self.runtime.backend == Backend.ONNX else ".safetensors", self.runtime.weights
        )

    def _paths(self) -> dict[str, Path]:
        return {path.stem: self._path(path.stem) for path in sorted(SHIPPED.glob("*.onnx"))}

    def _device_name(self) -> str:
        if self.runtime.device == Device.CPU:
            return f"{self.runtime.thread_count} cores"
        if self.runtime.backend == Backend.ONNX:
            return f"ONNX Runtime's CUDA provider; rendering on {rendering_device(self.runtime)}"
        from photofix.backends.torch_device import device_name

        return device_name(self.runtime.device)
