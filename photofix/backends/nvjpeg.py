"""Encode JPEG on a CUDA device, through NVIDIA's nvImageCodec."""

import threading
from functools import cache

import torch
from nvidia import nvimgcodec
from torch import Tensor

_ENCODING = threading.Lock()


def encode(tile: Tensor, quality: int, chroma: str) -> bytes:
    """A baseline JPEG with the standard Huffman tables, of (h, w, 3) RGB in 0..255. `chroma` is such as "420"."""
    settings = nvimgcodec.EncodeParams(
        quality_type=nvimgcodec.QualityType.QUALITY,
        quality_value=quality,
        chroma_subsampling=getattr(nvimgcodec.ChromaSubsampling, f"CSS_{chroma}"),
    )
    pixels, stream = tile.byte().contiguous(), torch.cuda.current_stream()
    stream.synchronize()
    with _ENCODING:
        encoded = _encoder().encode(nvimgcodec.as_image(pixels), "jpeg", params=settings)
    if encoded is None:
        raise RuntimeError("nvJPEG failed")
    return bytes(encoded)


@cache
def _encoder() -> nvimgcodec.Encoder:
    return nvimgcodec.Encoder(max_num_cpu_threads=1)
