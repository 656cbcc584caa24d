import pytest
import torch
from torch.nn import functional

from photofix.networks.fc4 import FC4, FC4Config
from photofix.networks.histograms import AMBER, GREEN, HISTOGRAMS, Histograms, chroma, colour
from photofix.networks.scorer import Scorer
from photofix.training.wb.losses import angular_error


@pytest.fixture
def pictures():
    torch.manual_seed(0)
    return (0.7 + 0.3 * torch.rand(2, 3, 64, 64)) * (0.2 + torch.rand(2, 1, 64, 64))


def light(amber, green):
    return colour(torch.tensor([[amber, green]]))


@pytest.fixture
def histograms():
    torch.manual_seed(0)
    return Histograms().eval()


def centres(counts):
    """(N, HISTOGRAMS, 2) mean amber and green."""
    places = torch.cartesian_prod(*(axis.first + axis.step * torch.arange(axis.bins) for axis in (AMBER, GREEN)))
    return counts.flatten(2) @ places


def test_colour_undoes_chroma():
    torch.testing.assert_close(colour(chroma(torch.tensor([[1.0, 2.0, 0.5]]))), torch.tensor([[0.5, 1.0, 0.25]]))


def test_a_light_shifts_the_histograms_of_pixels_and_edges(histograms, pictures):
    shift = centres(histograms(pictures * light(0.5, 0.09)[..., None, None])) - centres(histograms(pictures))
    torch.testing.assert_close(shift[:, :15], torch.tensor([0.5, 0.09]).expand(2, 15, 2), atol=0.02, rtol=0)


def test_a_hidden_part_and_its_border_are_not_counted(histograms):
    picture = light(1.0, 0.0)[..., None, None] * torch.tensor([0.5, 1]).repeat(64, 32)
    whole = histograms(picture)
    picture[..., 20:40, :] = 0
    torch.testing.assert_close(centres(histograms(picture))[:, :11], centres(whole)[:, :11], atol=2e-3, rtol=0)


def test_the_matrix_products_are_a_convolution():
    torch.manual_seed(0)
    scorer, counts = Scorer(), torch.rand(1, HISTOGRAMS, AMBER.bins, GREEN.bins)
    grid = len(AMBER.lights), len(GREEN.lights), -1
    plain, moved = (scorer.filter(each).view(grid) for each in (counts, counts.roll((3, 2), (2, 3))))
    assert plain.std() > 0.01
    torch.testing.assert_close(moved[3:, 2:], plain[:-3, :-2], atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [((0.3, 0.02), (0.2, 0.0)), ((0.2, -0.8), (0.2, -0.8))],
    ids=["a near estimate is drawn to the likely light", "a coloured lamp is believed"],
)
def test_joining(estimate, expected):
    scorer = Scorer()
    sharp = (-((scorer.lights - torch.tensor([0.2, 0.0])) / 0.03).square().sum(1))[None].log_softmax(1)
    illuminant, close = scorer.join(sharp, light(*estimate))
    assert angular_error(illuminant, light(*expected)) < 0.5
    assert close > 0.9


def test_vague_scores_leave_the_estimate_and_lower_the_confidence():
    scorer = Scorer()
    illuminant, close = scorer.join(torch.zeros(1, len(scorer.lights)), light(0.8, 0.06))
    assert angular_error(illuminant, light(0.8, 0.06)) < 0.3
    assert close < 0.5


def test_the_joined_answer_ignores_exposure_and_survives_black(pictures):
    network = FC4(FC4Config(width=16, histograms=True)).eval()
    torch.testing.assert_close(network(pictures / 8), network(pictures))
    illuminant, *rest = network(torch.zeros(1, 3, 64, 64))
    torch.testing.assert_close(illuminant, functional.normalize(illuminant))
    assert all(output.isfinite().all() for output in rest)
