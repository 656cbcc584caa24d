"""PSNR, SSIM and Lab RMSE between sRGB pictures (N, 3, H, W) in 0..1, one value for each picture."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

SSIM_WINDOW = 11


def psnr(result: Tensor, reference: Tensor) -> Tensor:
    """In dB, and 100 for equal pictures."""
    return -10 * (result - reference).square().mean((1, 2, 3)).clamp(min=1e-10).log10()


def ssim(result: Tensor, reference: Tensor) -> Tensor:
    """Wang et al. (2004), by channel: a Gaussian window of sigma 1.5, wherever it fits whole. Differentiable."""
    size = min(SSIM_WINDOW, *result.shape[2:])
    window = (-(torch.arange(size, device=result.device) - (size - 1) / 2).square() / (2 * 1.5**2)).softmax(0)
    window = window.expand(12, 1, 1, size)
    moments = torch.cat([result, reference, result * reference, result.square() + reference.square()], dim=1)
    moments = functional.conv2d(functional.conv2d(moments, window, groups=12), window.transpose(2, 3), groups=12)
    a, b, product, squares = moments.chunk(4, dim=1)
    ab, means = a * b, a.square() + b.square()
    c1, c2 = 0.01**2, 0.03**2
    return ((2 * ab + c1) * (2 * (product - ab) + c2) / ((means + c1) * (squares - means + c2))).mean((1, 2, 3))


def lab_rmse(result: Tensor, reference: Tensor) -> Tensor:
    """The root of the mean squared difference over L*, a* and b*."""
    errors = [
        np.subtract(*(cv2.cvtColor(picture.permute(1, 2, 0).cpu().numpy(), cv2.COLOR_RGB2Lab) for picture in pair))
        for pair in zip(result, reference, strict=True)
    ]
    return torch.from_numpy(np.stack(errors)).square().mean((1, 2, 3)).sqrt()
