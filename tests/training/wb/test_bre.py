import math

import pytest
import torch

from photofix.networks.c4 import C4
from photofix.networks.fc4 import FC4, FC4Config
from photofix.training.wb.bre import BRE, FIRST_STEP, SEGMENTS, BREConfig, bend_brightness, info_nce, starting_curves
from photofix.training.wb.losses import angular_error


@pytest.fixture
def linear():
    torch.manual_seed(0)
    return torch.rand(8, 3, 32, 32) ** 2 * torch.rand(8, 1, 32, 32)


def test_no_pixels_chromaticity_changes(linear):
    bent = bend_brightness(linear, torch.rand(8, SEGMENTS) ** 3 + 0.01)
    torch.testing.assert_close(bent / bent.sum(1, keepdim=True), linear / linear.sum(1, keepdim=True))
    assert (bent - linear).abs().max() > 0.05
    assert bent.max() <= 1


def test_the_curve_rises_and_keeps_its_ends():
    torch.manual_seed(0)
    ramp = torch.linspace(0, 1, 200).expand(1, 3, 1, -1)
    bent = bend_brightness(ramp, torch.rand(1, SEGMENTS) + 0.01)[0, 0, 0]
    assert (bent.diff() > 0).all()
    torch.testing.assert_close(bent[[0, -1]], torch.tensor([0.0, 1.0]))


def test_equal_slopes_change_nothing(linear):
    torch.testing.assert_close(bend_brightness(linear, torch.ones(8, SEGMENTS)), linear)


def test_attacks_start_from_brighter_darker_and_untouched_pictures(linear):
    same = linear[:1].expand(200, -1, -1, -1)
    gains = bend_brightness(same, starting_curves(same).exp()).mean((1, 2, 3)) / same.mean()
    for kind in (gains > 1.2, gains < 1 / 1.2, (gains - 1).abs() < 1e-4):
        assert kind.float().mean() > 0.15


def test_the_longest_step_leaves_the_gradients_finite(linear):
    network = FC4(FC4Config(width=16))
    linear[0], linear[1] = 0, 1e-3  # all of the gradient falls on one segment, or there is none
    BRE(BREConfig(fixed_step=1), 16)(network, linear, torch.ones(8, 3))[0].backward()
    assert all(value.grad.isfinite().all() for value in network.stages[0].colour.parameters())


def test_info_nce_has_two_n_minus_two_negatives():
    assert info_nce(torch.ones(16, 4), torch.ones(16, 4)) == pytest.approx(math.log(31))
    assert info_nce(torch.eye(16), 3 * torch.eye(16)) == pytest.approx(math.log(1 + 30 / math.e))


def test_angular_error_is_in_degrees_and_has_a_slope_at_zero():
    estimate = torch.tensor([[2.0, 0, 0], [1, 1, 1]], requires_grad=True)
    errors = angular_error(estimate, torch.tensor([[1.0, 1, 0], [1, 1, 1]]))
    errors.sum().backward()
    assert errors.tolist() == pytest.approx([45, 0], abs=1e-3)
    assert estimate.grad.isfinite().all()


def test_adversarial_curves_harm_more_than_random_ones(linear):
    network, truth = FC4(FC4Config(width=16)).eval(), torch.rand(8, 3) + 0.5
    losses = []
    for aimed in (True, False):
        torch.manual_seed(1)  # for the same starting curves
        losses.append(BRE(BREConfig(aimed, False, 0.02), 16)(network, linear, truth)[0])
    assert losses[0] > losses[1]
    assert all(parameter.grad is None for parameter in network.parameters())


@pytest.mark.parametrize("kind", [FC4, C4])
@pytest.mark.parametrize("config", [BREConfig(), BREConfig(contrastive=False), BREConfig(fixed_step=0.05)])
def test_each_switch_turns_its_part_off(kind, config, linear):
    network, bre = kind(FC4Config(width=16)), BRE(config, 16)
    bre(network, linear, torch.ones(8, 3))[0].backward()
    assert network.stages[0].colour[0][0].weight.grad.abs().sum() > 0
    assert (bre.project[0].weight.grad is not None) == config.contrastive
    # An untrained network is hardly harmed, so the adaptive step must grow.
    assert bre.step == pytest.approx(0.05) if config.fixed_step else bre.step > FIRST_STEP
