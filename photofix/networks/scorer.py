"""Scores every light on a grid by a picture's histograms, and joins those scores with FC4's estimate.

As in FFCC (Barron and Tsai, CVPR 2017), filters as large as the histograms are learned and applied as spectra. Here a
small network at each light then weighs their answers against what it knows of such lights.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from photofix.networks.histograms import AMBER, GREEN, HISTOGRAMS, Axis, Histograms, chroma, colour

CLOSE_DEGREES = 3.0  # the confidence that users see is the chance of being this close
FILTERS, WIDTH = 12, 32

_AMBER_WAVES, _GREEN_WAVES = range(-24, 25), range(10)  # the frequencies kept; finer ones would only learn noise
_SPREAD = (0.12, 0.048)  # of FC4's error in amber and green, as the scale of Student's t with 4 degrees of freedom
_TRUST = 1.3  # the scorer learns from blurred labels and straying cameras, which flatten its chances
_UNUSUAL = 1e-3  # the weight of FC4's own estimate among the lights of the grid
_SLIGHT = 1e-3  # keeps the slope of the root finite in an empty bin
_DOUBT = 0.7  # both estimates err on the same pictures, so their product is surer than it should be


class Scorer(nn.Module):
    lights: Tensor  # (L, 2) amber and green
    smoothness: Tensor
    amber_waves: Tensor
    green_waves: Tensor

    def __init__(self) -> None:
        super().__init__()
        places = (axis.first + axis.step * torch.tensor(axis.lights) for axis in (AMBER, GREEN))
        frequencies = torch.cartesian_prod(
            torch.tensor(_AMBER_WAVES) / AMBER.bins, torch.tensor(_GREEN_WAVES) / GREEN.bins
        )
        cosine, sine = _waves(AMBER, _AMBER_WAVES).unbind()
        rotations = torch.stack([torch.stack([cosine, -sine], 2), torch.stack([sine, cosine], 2)], 1)
        constants = {
            "lights": torch.cartesian_prod(*places),
            # Scaling the spectra down with frequency makes the optimiser learn smooth filters first.
            "smoothness": 0.1 * (1 + (20 * frequencies).square().sum(1))[:, None, None] ** -0.75,
            "amber_waves": rotations.flatten(2).flatten(0, 1),
            "green_waves": _waves(GREEN, _GREEN_WAVES).flatten(0, 1),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)
        self.histograms = Histograms()
        self.spectra = nn.Parameter(0.05 * torch.randn(2, len(frequencies), HISTOGRAMS, FILTERS))
        self.prior = nn.Sequential(nn.Linear(2, 64), nn.GELU(), nn.Linear(64, 64), nn.GELU(), nn.Linear(64, WIDTH + 1))
        self.hidden, self.head, self.direct = nn.Linear(FILTERS, WIDTH), nn.Linear(WIDTH, 1), nn.Linear(FILTERS, 1)

    def forward(self, linear: Tensor) -> Tensor:
        """(N, L) log chances of `lights`, for (N, 3, H, W) linear mean-camera RGB."""
        counts = self.histograms(linear.detach())
        with torch.autocast(linear.device.type, enabled=False):
            answers = self.filter((counts + _SLIGHT**2).sqrt() - _SLIGHT)
            amber, green = self.lights.unbind(1)
            known = self.prior(torch.stack([4.5 * amber - 3, 24 * green - 1], 1))[:, None]
            scores = self.head((self.hidden(answers) + known[..., 1:]).relu()) + self.direct(answers)
            return (scores[..., 0] + 3 * known[..., 0]).T.log_softmax(1)

    def filter(self, counts: Tensor) -> Tensor:
        """(L, N, FILTERS): the circular convolutions of (N, HISTOGRAMS, amber, green), summed, at `lights`.

        The Fourier transforms are real matrix products: with so few frequencies and lights that is three times as fast
        as an FFT, and every ONNX provider runs it.
        """
        count, ambers, greens = counts.shape[0], len(_AMBER_WAVES), len(_GREEN_WAVES)
        spectrum = (counts.reshape(-1, GREEN.bins) @ self.green_waves.T).view(-1, 2 * AMBER.bins, greens)
        spectrum = self.amber_waves @ spectrum.permute(1, 2, 0).flatten(1)
        spectrum = spectrum.view(ambers, 2, greens, count, HISTOGRAMS).permute(0, 2, 3, 1, 4)

        real, imaginary = (self.spectra * self.smoothness).unbind()
        product = torch.cat([torch.cat([real, imaginary], 2), torch.cat([-imaginary, real], 2)], 1)
        spectrum = spectrum.reshape(ambers * greens, count, -1) @ product

        spectrum = spectrum.view(ambers, greens, count, 2, FILTERS).permute(0, 3, 1, 2, 4).reshape(2 * ambers, -1)
        rows = self.amber_waves[:, 2 * AMBER.lights.start : 2 * AMBER.lights.stop].T @ spectrum
        back = self.green_waves[:, GREEN.lights.start : GREEN.lights.stop].T
        return (back @ rows.view(len(AMBER.lights), 2 * greens, -1)).view(-1, count, FILTERS)

    def join(self, log_chances: Tensor, estimate: Tensor) -> tuple[Tensor, Tensor]:
        """The (N, 3) mean light given both the scores and FC4's `estimate`, and the (N,) chance that it is close.

        The estimate is itself a candidate. It wins when no usual light is near it, as under a coloured lamp.
        """
        own = chroma(estimate)[..., None]
        lights = torch.cat([self.lights.T.expand(own.shape[0], -1, -1), own], 2)
        amber, green = (lights - own).unbind(1)
        distance = (amber / _SPREAD[0]).square() + (green / _SPREAD[1]).square()
        sharpened = (_TRUST * log_chances).log_softmax(1)
        joint = functional.pad(sharpened, (0, 1), value=math.log(_UNUSUAL)) - 3 * (1 + distance / 4).log()
        illuminant = functional.normalize(colour((lights * joint.softmax(1)[:, None]).sum(2)), dim=1)
        cosine = (functional.normalize(colour(lights), dim=1) * illuminant[..., None]).sum(1)
        closeness = (3 * (CLOSE_DEGREES - torch.rad2deg(cosine.clamp_max(1).acos()))).sigmoid()
        return illuminant, (closeness * (_DOUBT * joint).softmax(1)).sum(1)


def _waves(axis: Axis, frequencies: range) -> Tensor:
    """(2, frequencies, bins): the real and imaginary parts of a discrete Fourier transform."""
    angles = torch.outer(torch.tensor(frequencies), torch.arange(axis.bins)) * (-2 * math.pi / axis.bins)
    return torch.stack([angles.cos(), angles.sin()])
