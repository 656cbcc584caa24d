import shutil

import numpy as np
import onnx
import pytest
import torch

from photofix.backends import Networks, devices
from photofix.errors import PhotofixError
from photofix.settings import Backend, Device, Runtime
from photofix.weights_folder import FORMAT_KEY, SHIPPED

GREY = np.full((1, 3, 256, 256), 0.5, np.float32)
without_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")


@pytest.mark.parametrize(("backend", "suffix"), [(Backend.ONNX, ".onnx"), (Backend.TORCH, ".safetensors")])
@pytest.mark.parametrize("kept", [0, 100_000])
def test_damaged_weights_are_named_and_nothing_is_printed(tmp_path, capfd, backend, suffix, kept):
    damaged = tmp_path / f"exposure{suffix}"
    damaged.write_bytes((SHIPPED / damaged.name).read_bytes()[:kept])
    with pytest.raises(PhotofixError, match="damaged") as caught:
        Networks(Runtime(backend=backend, weights=tmp_path)).run("exposure", GREY)
    assert caught.value.path == damaged
    assert capfd.readouterr() == ("", "")


def test_weights_of_a_later_format_are_refused(tmp_path):
    model = onnx.load(SHIPPED / "exposure.onnx")
    onnx.helper.set_model_props(model, {FORMAT_KEY: "99"})
    onnx.save(model, tmp_path / "exposure.onnx")
    with pytest.raises(PhotofixError, match="later photofix"):
        Networks(Runtime(weights=tmp_path)).run("exposure", GREY)


def test_another_network_under_this_name_is_refused(tmp_path):
    shutil.copy(SHIPPED / "wb_raw.onnx", tmp_path / "exposure.onnx")
    with pytest.raises(PhotofixError, match="another network"):
        Networks(Runtime(weights=tmp_path)).run("exposure", GREY)


def test_a_network_that_answers_nan_is_refused(monkeypatch):
    monkeypatch.setattr(Networks, "load", lambda self, name: lambda batch: (batch * np.nan,))
    with pytest.raises(PhotofixError, match="damaged"):
        Networks().run("exposure", GREY)


def test_a_network_is_loaded_once_a_process():
    assert Networks().load("exposure") is Networks(Runtime(tile=64)).load("exposure")


def test_the_fingerprint_follows_the_content_and_not_the_place(tmp_path):
    copy = tmp_path / "exposure.onnx"
    shutil.copy(SHIPPED / copy.name, copy)
    assert Networks(Runtime(weights=tmp_path)).fingerprint() == Networks().fingerprint()
    copy.write_bytes(copy.read_bytes()[:-1])
    assert Networks(Runtime(weights=tmp_path)).fingerprint() != Networks().fingerprint()


def test_by_default_onnx_runs_on_the_cpu():
    found = Networks().describe()
    assert (found.backend, found.device) == (Backend.ONNX, Device.CPU)
    assert found.weights["exposure"] == SHIPPED / "exposure.onnx"


@without_cuda
@pytest.mark.parametrize("backend", list(Backend))
def test_cuda_that_cannot_be_had_is_an_error(backend):
    with pytest.raises(PhotofixError, match=r"(?i)cuda"):
        Networks(Runtime(Device.CUDA, backend)).run("exposure", GREY)


def test_a_missing_torch_names_its_extra(monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    with pytest.raises(PhotofixError, match=r"\[torch\]"):
        Networks(Runtime(backend=Backend.TORCH))


def test_only_a_long_batch_starts_cuda_by_itself(monkeypatch):
    monkeypatch.setattr(devices, "which", lambda program: program)
    monkeypatch.setattr(devices, "torch_reaches", lambda device: True)
    assert devices.for_batch(Runtime(), 1).device == Device.AUTO
    assert devices.for_batch(Runtime(), 100_000).device == Device.CUDA
    assert devices.for_batch(Runtime(Device.CPU), 100_000).device == Device.CPU
