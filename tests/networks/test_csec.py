import itertools
import math

import pytest
import torch

from photofix.colour.curves import LOWEST_WHITE
from photofix.networks.csec.como import COMO, attend
from photofix.networks.csec.cose import COSE
from photofix.networks.csec.paper import PaperConfig, PaperCSEC
from photofix.networks.csec.shipped import CSEC, CSECConfig

SMALL = "mobilenetv3_small_100"


def scrambled(module, scale=0.3):
    """With the layers that start at zero made random, as training would."""
    for parameter in module.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=scale)
    return module.eval().requires_grad_(False)


def bilinear(image, x, y):
    total = torch.zeros(3)
    for column, row in itertools.product((math.floor(x), math.floor(x) + 1), (math.floor(y), math.floor(y) + 1)):
        if 0 <= row < image.shape[1] and 0 <= column < image.shape[2]:
            total += (1 - abs(x - column)) * (1 - abs(y - row)) * image[:, row, column]
    return total


def test_cose_is_equation_4():
    torch.manual_seed(0)
    cose = scrambled(COSE())
    shifted, normal = torch.rand(2, 1, 3, 4, 5)
    both = torch.cat([normal, shifted], dim=1)
    dp, dc, dm = cose.spatial(both)[0], cose.colour(both)[0].tanh(), cose.modulation(both)[0].sigmoid()
    assert dp.abs().max() > 1

    expected = torch.zeros(3, 4, 5)
    for y, x in itertools.product(range(4), range(5)):
        for n, (dy, dx) in enumerate(itertools.product((-1, 0, 1), repeat=2)):
            sample = bilinear(shifted[0], x + dx + float(dp[2 * n, y, x]), y + dy + float(dp[2 * n + 1, y, x]))
            expected[:, y, x] += (cose.kernel[:, :, n] @ sample + dc[n::9, y, x]) * dm[n, y, x]
    torch.testing.assert_close(cose(shifted, normal)[0], expected, atol=1e-5, rtol=0)


def affinity(psi, phi):
    matrix = psi.T @ phi
    matrix = (matrix + matrix.T) / 2
    scale = matrix.sum(1).rsqrt()
    return scale[:, None] * matrix * scale


def test_como_is_equations_5_to_7_with_explicit_matrices():
    torch.manual_seed(0)
    como = scrambled(COMO(4))
    image, brighten, darken = torch.rand(3, 1, 3, 6, 7)

    psi, phi, z_image = (part[0] for part in como.image(image))
    total = como.w3.weight[..., 0] @ (affinity(psi, phi) @ z_image.T).T
    for branch, shift in ((como.brightened, brighten), (como.darkened, darken)):
        psi, phi, z = (part[0] for part in branch.branch(shift))
        w1, w2 = branch.mix.weight[..., 0].chunk(2, dim=1)
        f = w1 @ (affinity(psi, phi) @ z.T).T + w2 @ (affinity(psi, phi) @ z_image.T).T
        total = total + branch.norm(f[None])[0]
    expected = (como.w4.weight[..., 0] @ total).view(1, 3, 6, 7)
    assert expected.abs().max() > 0.01
    torch.testing.assert_close(como(image, brighten, darken), expected, atol=1e-5, rtol=0)


def test_attention_over_a_million_pixels_fits_in_memory():
    ones = torch.ones(1, 2, 1_000_000)
    torch.testing.assert_close(attend(ones, ones, 3 * ones), 3 * ones, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    "build", [lambda: PaperCSEC(PaperConfig(4)), lambda: CSEC(CSECConfig(SMALL))], ids=["paper", "shipped"]
)
def test_every_part_is_wired_in_at_any_size(build):
    torch.manual_seed(0)
    network = scrambled(build(), 0.05).requires_grad_(True)
    image = torch.rand(2, 3, 37, 50)
    output = network.parts(image, torch.rand(2, 2, 32, 32)).output
    assert output.shape == image.shape
    output.square().sum().backward()
    idle = [name for name, p in network.named_parameters() if not name.startswith("sight.") and not p.grad.any()]
    assert idle == []


@pytest.mark.parametrize("level", [1, LOWEST_WHITE], ids=["clipped", "lowered before"])
def test_whatever_the_weights_black_stays_black_and_white_stays_clean(level):
    torch.manual_seed(0)
    network = scrambled(CSEC(CSECConfig(SMALL, gate_shut=-1, gate_open=0)), 0.2)
    image = level * torch.rand(2, 3, 64, 64)
    image[..., :8], image[..., -8:] = 0, level
    output = network(image, stride=1)
    assert (output - image).abs().mean() > 0.02
    assert output[..., :8].max() < 1e-4
    white = output[..., -8:]
    assert white.min() >= LOWEST_WHITE - 1e-4
    assert (white.amax(1) - white.amin(1)).max() < 1e-4


@pytest.mark.parametrize(
    "build",
    [lambda: PaperCSEC(PaperConfig(4)), lambda: CSEC(CSECConfig(SMALL, gate_shut=-1))],
    ids=["paper", "shipped"],
)
def test_the_default_sample_is_corrected_as_in_the_whole_picture(build):
    torch.manual_seed(0)
    network = scrambled(build(), 0.1)
    image = torch.nn.functional.interpolate(torch.rand(1, 3, 4, 4), (128, 128), mode="bilinear")
    whole = network(image, stride=1)
    assert (whole - image).abs().mean() > 0.01
    assert (network(image) - whole[..., ::3, ::3]).abs().mean() < 0.002


def test_training_leaves_the_sight_as_it_is():
    network = CSEC(CSECConfig(SMALL)).train()
    before = {name: tensor.clone() for name, tensor in network.sight.state_dict().items()}
    network(torch.rand(2, 3, 64, 64)).sum().backward()
    assert all(parameter.grad is None for parameter in network.sight.parameters())
    torch.testing.assert_close(network.sight.state_dict(), before)
