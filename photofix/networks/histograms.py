"""Log-chroma histograms, which a change of light only shifts (Barron, "Convolutional Color Constancy", ICCV 2015)."""

from typing import NamedTuple

import torch
from torch import Tensor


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
HISTOGRAMS = 10

_BLACK = 0.004  # of the mean brightness: keeps the logarithm of noise in bounds
_TINY = 1e-9


def chroma(linear: Tensor) -> Tensor:
    """Positive RGB on axis 1, to amber and green on that axis."""
    red, green, blue = linear.log().split(1, dim=1)
    return torch.cat([red - blue, green - (red + blue) / 2], 1)


def colour(amber_and_green: Tensor) -> Tensor:
    """The inverse of `chroma`, with green at 1."""
    amber, green = amber_and_green.split(1, dim=1)
    return torch.cat([amber / 2 - green, torch.zeros_like(green), -amber / 2 - green], 1).exp()


def histograms(linear: Tensor) -> Tensor:
    """(N, HISTOGRAMS, AMBER.bins, GREEN.bins), each summing to 1, of (N, 3, H, W) pictures at any exposure.

    Seven count the pixels' colours, two the edges' and one the highlights'. Black and its border are hidden.
    Planes are stacked for each operation, since the time to load an ONNX graph goes with its number of nodes.
    """
    linear = linear / linear.mean((1, 2, 3), keepdim=True).clamp_min(_TINY)
    logarithm = (linear + _BLACK).log()
    shade, hidden = _grey(logarithm), (_grey(linear) < 1e-3).float()
    planes = torch.cat([linear, shade, hidden, logarithm - shade], 1)
    pixels, _, inner_hidden, _ = _inner(planes).split([3, 1, 1, 3], 1)
    edges, contrast, border, colour_change = _variation(planes).split([3, 1, 1, 3], 1)
    glints, glint_height = _peaks(planes[:, :4]).split([3, 1], 1)

    edges = edges + _BLACK / 2
    brightness, strength = _grey(pixels), _grey(edges)
    squared, everywhere = brightness * brightness, torch.ones_like(brightness)
    brightest, darkest = squared.square().square(), (brightness + 0.1) ** -2
    greyness = (contrast / (3 * _grey(colour_change) + 0.1)).square()  # shading moves all three logarithms alike
    height = torch.linspace(1, 0, pixels.shape[2], device=linear.device)[:, None] * everywhere
    by_pixel = [everywhere, squared, brightest, darkest, greyness, height**3, (1 - height) ** 3]
    by_edge = [everywhere, strength * strength.sqrt()]
    weights = (torch.cat([*by_pixel, *by_edge, glint_height], 1) * (inner_hidden + border == 0)).flatten(2)

    colours = torch.stack([pixels + _BLACK, edges, glints + _BLACK / 2], 2)
    amber, green = chroma(colours).flatten(3).unbind(1)
    bins = (AMBER.bin_of(amber) * GREEN.bins + GREEN.bin_of(green)).long()
    of_pixels, of_edges, of_glints = bins.split(1, dim=1)
    bins = torch.cat([of_pixels] * len(by_pixel) + [of_edges] * len(by_edge) + [of_glints], 1)
    counts = weights.new_zeros(*weights.shape[:2], AMBER.bins * GREEN.bins).scatter_add(2, bins, weights)
    return (counts / counts.sum(2, keepdim=True).clamp_min(_TINY)).unflatten(2, (AMBER.bins, GREEN.bins))


def _grey(picture: Tensor) -> Tensor:
    return picture.mean(1, keepdim=True)


def _inner(picture: Tensor) -> Tensor:
    return picture[..., 1:-1, 1:-1]


def _variation(picture: Tensor) -> Tensor:
    """The sum of each inner pixel's distances from its four neighbours."""
    across = (picture[..., 1:-1, 1:] - picture[..., 1:-1, :-1]).abs()
    down = (picture[..., 1:, 1:-1] - picture[..., :-1, 1:-1]).abs()
    return across[..., 1:] + across[..., :-1] + down[..., 1:, :] + down[..., :-1, :]


def _peaks(picture: Tensor) -> Tensor:
    """How far each inner pixel stands above its neighbours. At a glint, that is the light's own colour."""
    around = picture[..., 2:, 1:-1] + picture[..., :-2, 1:-1] + picture[..., 1:-1, 2:] + picture[..., 1:-1, :-2]
    return (4 * _inner(picture) - around).relu()
