"""COMO, colour modulation: cross-affinity attention between the picture and its two colour shifts (section 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def attend(psi: Tensor, phi: Tensor, values: Tensor) -> Tensor:
    """A @ values for Eq. 5's affinity, without building it. All are (N, channels, pixels); psi and phi are positive.

    With S = (psi' phi + phi' psi) / 2 and D the diagonal of its row sums, A = D^-1/2 S D^-1/2. S is a product of two
    thin matrices, so multiplying from the right costs O(pixels). Means in place of sums cancel in A and keep the
    numbers independent of the picture's size.
    """
    with torch.autocast(psi.device.type, enabled=False):
        left, right = torch.cat([psi, phi], dim=1).float(), torch.cat([phi, psi], dim=1).float()
        scale = (left * right.mean(2, keepdim=True)).sum(1, keepdim=True).rsqrt()
        summary = (values * scale) @ right.transpose(1, 2) / psi.shape[2]
        return (summary @ left) * scale


class Branch(nn.Module):
    """The three 1 x 1 convolutions of one input, as one layer: psi, phi and Z, each (N, width, pixels)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(3, 3 * width, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        psi, phi, z = self.project(image).flatten(2).chunk(3, dim=1)
        return functional.softplus(psi) + 1e-4, functional.softplus(phi) + 1e-4, z


class ShiftBranch(nn.Module):
    """BN(f_j) of Eq. 6 and 7: a shift's affinity, applied to its own values and to the picture's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = Branch(width)
        self.mix = nn.Conv1d(2 * width, width, 1, bias=False)  # w1 and w2, side by side
        self.norm = nn.BatchNorm1d(width)

    def forward(self, shift: Tensor, image_values: Tensor) -> Tensor:
        psi, phi, z = self.branch(shift)
        return self.norm(self.mix(attend(psi, phi, torch.cat([z, image_values], dim=1))))


class COMO(nn.Module):
    """What Eq. 7 adds to the picture, (N, 3, H, W). It starts at zero."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.image = Branch(width)
        self.brightened = ShiftBranch(width)
        self.darkened = ShiftBranch(width)
        self.w3 = nn.Conv1d(width, width, 1, bias=False)
        self.w4 = nn.Conv1d(width, 3, 1, bias=False)
        nn.init.zeros_(self.w4.weight)

    def forward(self, image: Tensor, brighten_shift: Tensor, darken_shift: Tensor) -> Tensor:
        psi, phi, z = self.image(image)
        fused = self.brightened(brighten_shift, z) + self.darkened(darken_shift, z) + self.w3(attend(psi, phi, z))
        return self.w4(fused).reshape(image.shape)
