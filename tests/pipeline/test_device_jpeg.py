"""JPEG strips that a device renders and encodes: on CUDA if it is at hand, and on the CPU with libjpeg standing in."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import simplejpeg
import torch
from PIL import Image

from photofix import backends
from photofix.backends.devices import encodes_jpeg
from photofix.backends.torch_kernels import TorchKernels
from photofix.colour.curves import srgb_to_linear
from photofix.files import read_photo
from photofix.files.depth import to_depth, to_float
from photofix.files.formats import Format
from photofix.files.photo import Photo
from photofix.pipeline import Correction, device_jpeg
from photofix.pipeline.balance import camera_balance
from photofix.pipeline.finish import finish
from photofix.pipeline.proxy import Proxy
from photofix.settings import Device, Output, Runtime
from tests.pipeline.scenes import WARM, lifting, noisy, psnr, raw_photo, scene

DARK = Photo(to_depth(noisy(scene(403, 601) * np.float32(0.3)), np.uint8))


@pytest.fixture(params=["stand-in", "cuda"])
def device(request, monkeypatch):
    runtime = Runtime(Device.CUDA)
    if request.param == "cuda":
        if not (torch.cuda.is_available() and encodes_jpeg(runtime)):
            pytest.skip("needs a cuda device and the cuda extra")
        return runtime

    def encode(tile, quality, chroma):
        return simplejpeg.encode_jpeg(tile.byte().contiguous().numpy(), quality, "RGB", chroma, fastdct=False)

    monkeypatch.setitem(sys.modules, "photofix.backends.nvjpeg", stand_in := SimpleNamespace(encode=encode))
    monkeypatch.setattr(backends, "nvjpeg", stand_in, raising=False)
    monkeypatch.setattr(device_jpeg, "kernels_for", lambda runtime: TorchKernels(Device.CPU))
    monkeypatch.setattr(device_jpeg, "encodes_jpeg", lambda runtime: runtime.device == Device.CUDA)
    return runtime


def written(photo, correction, runtime, path):
    finish(Proxy.of(replace(photo, pixels=photo.pixels.copy())), correction, path, Format.JPEG, runtime, Output())
    return read_photo(path)


@pytest.mark.parametrize("kind", ["4:2:0", "4:2:2", "4:4:4", "RAW"])
def test_the_file_is_as_the_cpu_writes_it(device, kind, tmp_path):
    if kind == "RAW":
        photo = raw_photo(srgb_to_linear(to_float(DARK.pixels)))
    else:
        Image.fromarray(DARK.pixels).save(tmp_path / "dark.jpg", quality=97, subsampling=kind, comment="kept")
        photo = read_photo(tmp_path / "dark.jpg")
    correction = lifting(DARK, balance=camera_balance(photo.sensor) if photo.sensor else WARM)
    assert device_jpeg.suits(photo, correction, Format.JPEG, device)
    expected = written(photo, correction, Runtime(), tmp_path / "cpu.jpg")
    whole, in_strips = (written(photo, correction, replace(device, tile=n), tmp_path / f"{n}.jpg") for n in (None, 200))
    assert psnr(to_float(whole.pixels), to_float(expected.pixels)) > 40
    assert np.abs(whole.pixels.mean((0, 1)) - expected.pixels.mean((0, 1))).max() < 0.6
    assert (whole.source.compression, whole.metadata.text) == (expected.source.compression, expected.metadata.text)
    assert np.abs(in_strips.pixels.astype(int) - whole.pixels).max() <= 1


def test_what_needs_more_than_rendering_is_left_to_the_cpu(device):
    correction = lifting(DARK)
    assert not device_jpeg.suits(DARK, correction, Format.PNG, device)
    assert not device_jpeg.suits(DARK, Correction(camera_balance(None)), Format.JPEG, device)
    for other in (Photo(DARK.pixels[..., :1]), replace(DARK, alpha=DARK.pixels[..., 0]), Photo(to_float(DARK.pixels))):
        assert not device_jpeg.suits(other, correction, Format.JPEG, device)
