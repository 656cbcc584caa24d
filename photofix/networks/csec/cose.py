"""COSE, colour shift estimation: a deformable convolution in both space and colour (section 3.2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

TAPS = 9


def colour_deformable_convolution(
    image: Tensor, kernel: Tensor, spatial: Tensor, colour: Tensor, modulation: Tensor
) -> Tensor:
    """Eq. 4: the sum over a 3 x 3 kernel's taps of (w * x(p0 + p + dp) + dc) * dm, with zeros outside the image.

    `image` is (N, 3, H, W) and `kernel` (3 out, 3 in, 9). Taps run row by row. `spatial` is (N, 9, 2, H, W) as (x, y)
    in pixels, `colour` (N, 3, 9, H, W) and `modulation` (N, 9, H, W).
    """
    height, width = image.shape[2:]
    tap = torch.arange(TAPS, device=image.device).view(TAPS, 1, 1)
    x = torch.arange(width, device=image.device) + (tap % 3 - 1) + spatial[:, :, 0].float()
    y = torch.arange(height, device=image.device)[:, None] + (tap // 3 - 1) + spatial[:, :, 1].float()
    where = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], dim=-1)
    sampled = functional.grid_sample(image.float(), where.flatten(1, 2), align_corners=False)
    weighted = (sampled.unflatten(2, (TAPS, height)) * modulation[:, None]).flatten(1, 2)
    return functional.conv2d(weighted, kernel.reshape(3, -1, 1, 1)) + (colour * modulation[:, None]).sum(2)


class COSE(nn.Module):
    """The shift, (N, 3, H, W), between a brightened or darkened map and the pseudo-normal map."""

    def __init__(self) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(6, 2 * TAPS, 3, padding=1)
        self.colour = nn.Conv2d(6, 3 * TAPS, 3, padding=1)
        self.modulation = nn.Conv2d(6, TAPS, 3, padding=1)
        self.kernel = nn.Parameter(torch.randn(3, 3, TAPS) / TAPS)
        for parameter in self.spatial.parameters():
            nn.init.zeros_(parameter)  # start as a regular convolution

    def forward(self, shifted: Tensor, normal: Tensor) -> Tensor:
        both = torch.cat([normal, shifted], dim=1)
        return colour_deformable_convolution(
            shifted,
            self.kernel,
            self.spatial(both).unflatten(1, (TAPS, 2)),
            self.colour(both).tanh().unflatten(1, (3, TAPS)),
            self.modulation(both).sigmoid(),
        )
