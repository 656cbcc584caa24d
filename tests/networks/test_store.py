import pytest
import safetensors.torch
import torch

from photofix.errors import PhotofixError
from photofix.networks.csec.paper import PaperConfig, PaperCSEC
from photofix.networks.fc4 import FC4, FC4Config
from photofix.networks.store import load_network, serialise_network
from photofix.weights_folder import FORMAT_KEY, SHIPPED, find_weights


def test_a_network_comes_back_with_its_config(tmp_path):
    network = PaperCSEC(PaperConfig(width=4))
    (path := tmp_path / "exposure.safetensors").write_bytes(serialise_network(network))
    loaded = load_network(path)
    assert loaded.config == PaperConfig(width=4)
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), atol=1e-3, rtol=1e-3)


def test_large_kernels_take_a_byte_a_weight_and_are_rounded_only_once(tmp_path):
    torch.manual_seed(0)
    network, path = FC4(FC4Config()), tmp_path / "wb_raw.safetensors"
    kernel = network.stages[0].join[0].weight.detach()
    kernel[0], kernel[1] = 0, 1e-3 * kernel[1]  # a dead channel and a faint one
    path.write_bytes(serialise_network(network))
    assert path.stat().st_size < 1.3 * sum(weights.numel() for weights in network.parameters())

    once = load_network(path)
    error = (once.stages[0].join[0].weight - kernel).abs()
    assert (error <= kernel.abs().amax((1, 2, 3), keepdim=True) / 250).all()
    path.write_bytes(serialise_network(once))
    torch.testing.assert_close(load_network(path).state_dict(), once.state_dict())


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "damaged"),
        (serialise_network(PaperCSEC(PaperConfig(width=4)))[:-100], "damaged"),
        (safetensors.torch.save({"x": torch.ones(1)}), "not a photofix"),
        (safetensors.torch.save({"x": torch.ones(1)}, {FORMAT_KEY: "99"}), "later photofix"),
    ],
    ids=["empty", "truncated", "foreign", "newer"],
)
def test_unusable_weights_are_named_with_the_cause(tmp_path, contents, cause):
    (path := tmp_path / "exposure.safetensors").write_bytes(contents)
    with pytest.raises(PhotofixError, match=rf"exposure\.safetensors: .*{cause}"):
        load_network(path)


def test_shipped_networks_fill_in_but_never_stand_in(tmp_path):
    with pytest.raises(PhotofixError, match="no photofix weights"):
        find_weights("exposure", ".onnx", tmp_path)
    (tmp_path / "exposure.safetensors").touch()
    assert find_weights("wb_raw", ".onnx", tmp_path) == SHIPPED / "wb_raw.onnx"
    with pytest.raises(PhotofixError, match="missing"):
        find_weights("exposure", ".onnx", tmp_path)
