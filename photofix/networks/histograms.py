"""Log-chroma histograms, which a change of light only shifts (Barron, "Convolutional Color Constancy", ICCV 2015)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.layers import convolution


class Axis(NamedTuple):
    first: float
    step: float
    bins: int
    lights: range  # the bins in which an illuminant is looked for

    def bin_of(self, value: Tensor) -> Tensor:
        return ((value - self.first) / self.step).round().clamp(0, self.bins - 1)


# In mean-camera RGB. One step of either is about a degree.
AMBER = Axis(-1.7, 0.05, 96, range(20, 82))  # log(R / B)
GREEN = Axis(-0.42, 0.03, 32, range(10, 24))  # log(G / sqrt(RB))
_LEARNED = 3  # weightings, for each of pixels, edges and highlights
HISTOGRAMS = 10 + 3 * _LEARNED

_BLACK = 0.004  # of the mean brightness: keeps the logarithm of noise in bounds
_TINY = 1e-9
_MOST_LOG_WEIGHT = 12.0


def chroma(linear: Tensor) -> Tensor:
    """Positive RGB on axis 1, to amber and green on that axis."""
    red, green, blue = linear.log().split(1, dim=1)
    return torch.cat([red - blue, green - (red + blue) / 2], 1)


def colour(amber_and_green: Tensor) -> Tensor:
    """The inverse of `chroma`, with green at 1."""
    amber, green = amber_and_green.split(1, dim=1)
    return torch.cat([amber / 2 - green, torch.zeros_like(green), -amber / 2 - green], 1).exp()


class Histograms(nn.Module):
    """(N, HISTOGRAMS, AMBER.bins, GREEN.bins), each summing to 1, of (N, 3, H, W) pictures at any exposure.

    Each counts the colours of pixels, of edges or of highlights. Ten weigh every place by a formula, and the others as
    a small network does, which sees nothing that the light's colour changes. Black and its border are hidden.
    """

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(convolution(9, 24), convolution(24, 24, size=1))
        self.far = nn.Sequential(
            convolution(24, 32, stride=2), convolution(32, 32, stride=2), convolution(32, 32), nn.Conv2d(32, 24, 1)
        )
        self.weigh = nn.Sequential(convolution(24, 24, size=1), nn.Conv2d(24, 3 * _LEARNED, 1))

    def forward(self, linear: Tensor) -> Tensor:
        # Planes are stacked for each operation, since the time to load an ONNX graph goes with its number of nodes.
        linear = linear / linear.mean((1, 2, 3), keepdim=True).clamp_min(_TINY)
        logarithm = (linear + _BLACK).log()
        shade, hidden = _grey(logarithm), (_grey(linear) < 1e-3).float()
        planes = torch.cat([linear, shade, logarithm - shade, hidden], 1)
        pixels, inner, inner_hidden = _inner(planes).split([3, 4, 1], 1)
        edges, contrast, colour_change, border = _variation(planes).split([3, 1, 3, 1], 1)
        glints, relief = _relief(planes[:, :7]).split([3, 4], 1)

        edges = edges + _BLACK / 2
        brightness, strength = _grey(pixels), _grey(edges)
        squared, everywhere = brightness * brightness, torch.ones_like(brightness)
        brightest, darkest = squared.square().square(), (brightness + 0.1) ** -2
        greyness = (contrast / (3 * _grey(colour_change) + 0.1)).square()  # shading moves all three logarithms alike
        height = torch.linspace(1, 0, pixels.shape[2], device=linear.device)[:, None] * everywhere
        learned = self._learned(inner - inner.mean((2, 3), keepdim=True), relief, height).chunk(3, 1)
        by_pixel = [everywhere, squared, brightest, darkest, greyness, height**3, (1 - height) ** 3, learned[0]]
        by_edge = [everywhere, strength * strength.sqrt(), learned[1]]
        by_glint = [relief[:, :1].relu(), learned[2]]
        kinds = [torch.cat(ways, 1) for ways in (by_pixel, by_edge, by_glint)]
        weights = (torch.cat(kinds, 1) * (inner_hidden + border == 0)).flatten(2)

        amber, green = chroma(torch.stack([pixels + _BLACK, edges, glints.relu() + _BLACK], 2)).flatten(3).unbind(1)
        bins = (AMBER.bin_of(amber) * GREEN.bins + GREEN.bin_of(green)).long().split(1, dim=1)
        places = torch.cat([each.expand(-1, ways.shape[1], -1) for each, ways in zip(bins, kinds, strict=True)], 1)
        counts = weights.new_zeros(*weights.shape[:2], AMBER.bins * GREEN.bins).scatter_add(2, places, weights)
        return (counts / counts.sum(2, keepdim=True).clamp_min(_TINY)).unflatten(2, (AMBER.bins, GREEN.bins))

    def _learned(self, logarithm: Tensor, relief: Tensor, height: Tensor) -> Tensor:
        """(N, 3 * _LEARNED, h, w) weights. `logarithm` and `relief` are each of the shade, then of three chromas."""
        coarse = torch.cat([logarithm[:, :1] / 2, 2 * logarithm[:, 1:], 2 * height - 1], 1)
        features = torch.cat([coarse, torch.cat([relief[:, :1] / 2, 2 * relief[:, 1:]], 1).tanh()], 1)
        near = self.near(features.contiguous(memory_format=torch.channels_last))
        far = functional.interpolate(self.far(near), near.shape[2:])
        return (_MOST_LOG_WEIGHT * (2 / _MOST_LOG_WEIGHT * self.weigh(near + far).float()).tanh()).exp()


def _grey(picture: Tensor) -> Tensor:
    return picture.mean(1, keepdim=True)


def _inner(picture: Tensor) -> Tensor:
    return picture[..., 1:-1, 1:-1]


def _variation(picture: Tensor) -> Tensor:
    """The sum of each inner pixel's distances from its four neighbours."""
    across = (picture[..., 1:-1, 1:] - picture[..., 1:-1, :-1]).abs()
    down = (picture[..., 1:, 1:-1] - picture[..., :-1, 1:-1]).abs()
    return across[..., 1:] + across[..., :-1] + down[..., 1:, :] + down[..., :-1, :]


def _relief(picture: Tensor) -> Tensor:
    """How far each inner pixel stands above its neighbours. At a glint, that is the light's own colour."""
    around = picture[..., 2:, 1:-1] + picture[..., :-2, 1:-1] + picture[..., 1:-1, 2:] + picture[..., 1:-1, :-2]
    return 4 * _inner(picture) - around
