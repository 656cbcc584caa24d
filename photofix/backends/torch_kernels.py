"""The rendering kernels in torch, for a GPU. Whole numbers are held as float32, which every device computes with."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor
from torch.nn import functional

from photofix.backends.torch_device import send, start
from photofix.errors import PhotofixError
from photofix.files.depth import white_level
from photofix.settings import Device


class TorchKernels:
    """See `Kernels`."""

    tile_pixels = 4_000_000
    threads = 1

    def __init__(self, device: Device) -> None:
        start(device)
        self.device = device

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError as error:
            raise PhotofixError("the GPU ran out of memory", "give a smaller --tile, or fewer --jobs") from error

    def upload(self, array: np.ndarray) -> Tensor:
        if array.dtype == np.uint16:  # which few of torch's operations take
            return (send(array.view(np.int16), self.device).int() & 0xFFFF).float()
        return send(array, self.device).float()

    def download(self, tile: Tensor, dtype: DTypeLike) -> np.ndarray:
        if dtype == np.uint16:
            return (tile - 65536 * (tile >= 32768)).short().cpu().numpy().view(np.uint16)
        return (tile.byte() if dtype == np.uint8 else tile).cpu().numpy()

    def lookup(self, tile: Tensor, table: Tensor) -> Tensor:
        return table.expand(-1, 3).gather(0, tile.reshape(-1, 3).long()).view(tile.shape)

    def transform(self, tile: Tensor, matrix: np.ndarray, whole: bool = False) -> Tensor:
        # Not a matrix product, which is slow at 3x3 and may be rounded to TF32.
        first, second, third = self.upload(matrix.T.astype(np.float32))
        mixed = (tile[..., :1] * first).addcmul_(tile[..., 1:2], second).addcmul_(tile[..., 2:], third)
        return mixed.round_().clamp_(0, 65535) if whole else mixed

    def to_float(self, tile: Tensor, scale: float) -> Tensor:
        return tile * scale

    def to_whole(self, tile: Tensor, dtype: DTypeLike) -> Tensor:
        return tile.clamp(0, 1).mul_(white_level(dtype)).round_()

    def root(self, values: Tensor) -> Tensor:
        return values.clamp(min=0).sqrt_()

    def peak(self, tile: Tensor) -> Tensor:
        return torch.maximum(torch.maximum(tile[..., 0], tile[..., 1]), tile[..., 2])

    def luma(self, tile: Tensor) -> Tensor:
        return (0.299 * tile[..., 0]).add_(tile[..., 1], alpha=0.587).add_(tile[..., 2], alpha=0.114)

    def spread(self, plane: Tensor) -> Tensor:
        return plane[..., None].expand(-1, -1, 3)

    def add_weighted(self, total: Tensor, tile: Tensor, plane: Tensor) -> Tensor:
        return total.addcmul(tile, plane[..., None])

    def slice_grid(self, grid: Tensor, down: np.ndarray, across: np.ndarray, depth: Tensor) -> tuple[Tensor, Tensor]:
        """As on the CPU: each row of pixels samples its own (place, knot) table."""
        last = len(grid) - 1
        rows = self.upload(down)
        above = rows.long().clamp(max=last - 1)
        tables = grid[above].lerp(grid[above + 1], (rows - above).view(-1, 1, 1, 1))
        where = torch.stack([depth.clamp(max=1), self.upload(across / last).expand_as(depth)], dim=-1)
        values = functional.grid_sample(tables.permute(0, 3, 1, 2), 2 * where[:, None] - 1, align_corners=True)
        return values[:, :3, 0].transpose(1, 2), values[:, 3, 0]

    def slice_picture(self, picture: Tensor, down: np.ndarray, across: np.ndarray) -> tuple[Tensor, Tensor]:
        rows, columns = (
            self.upload((2 * places + 1) / side - 1)
            for places, side in zip((down, across), picture.shape[:2], strict=True)
        )
        where = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)
        values = functional.grid_sample(picture.permute(2, 0, 1)[None], where[None], align_corners=False)[0]
        return values[:3].permute(1, 2, 0), values[3]
