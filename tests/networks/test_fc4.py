import pytest
import torch
from torch.nn import functional

from photofix.networks.c4 import C4
from photofix.networks.fc4 import FC4, FC4Config, pool

SMALL = FC4Config(width=16)


@pytest.fixture
def pictures():
    torch.manual_seed(0)
    return torch.rand(2, 3, 64, 64) * torch.tensor([0.9, 0.6, 0.3])[:, None, None]


def test_pooling_follows_the_confident_places():
    local = torch.eye(3).view(1, 3, 1, 3)
    torch.testing.assert_close(pool(local, torch.tensor([[[0.0, 3.0, 4.0]]])), torch.tensor([[0.0, 0.6, 0.8]]))


@pytest.mark.parametrize("kind", [FC4, C4])
def test_exposure_and_mirroring_do_not_matter(kind, pictures):
    network = kind(SMALL).eval()
    illuminant, attention, _ = network(pictures)
    other, mirrored, _ = network(pictures.flip(3) / 8)
    torch.testing.assert_close(other, illuminant)
    torch.testing.assert_close(mirrored.flip(2), attention)
    torch.testing.assert_close(attention.sum((1, 2)), torch.ones(2))


def test_the_cascade_multiplies_its_stages(pictures):
    network = C4(SMALL).eval()
    factors = torch.tensor([[1.2, 1.0, 0.7], [0.9, 1.0, 1.1], [1.0, 1.3, 1.0]])
    for stage, factor in zip(network.stages, factors, strict=True):
        stage.head.weight.data.zero_()
        stage.head.bias.data[:3] = 4 * factor.log()
    for reading, product in zip(network.readings(pictures), factors.cumprod(0), strict=True):
        expected = functional.normalize(pictures.mean((2, 3)) * product)
        torch.testing.assert_close(reading.illuminant, expected, atol=2e-3, rtol=0)


def test_the_last_stage_teaches_the_first(pictures):
    network = C4(SMALL)
    network.readings(pictures)[-1].illuminant[:, 0].sum().backward()
    assert network.stages[0].head.weight.grad.abs().sum() > 0


@pytest.mark.parametrize("rendered", [False, True])
def test_a_black_picture_gives_a_finite_answer(rendered):
    outputs = C4(FC4Config(rendered, width=16)).eval()(torch.zeros(1, 3, 64, 64))
    assert all(output.isfinite().all() for output in outputs)
