"""torch, on every device at hand, against ONNX Runtime and OpenCV on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from photofix.backends import Networks
from photofix.backends.devices import installed_version
from photofix.backends.torch_kernels import TorchKernels
from photofix.colour.curves import srgb_to_linear
from photofix.colour.spaces import PROPHOTO
from photofix.files.depth import to_depth, to_float
from photofix.files.photo import Photo
from photofix.pipeline import decide, render
from photofix.pipeline.balance import camera_balance
from photofix.pipeline.render import render_with
from photofix.settings import Backend, Device, Runtime, Settings
from tests.pipeline.scenes import WARM, lifting, noisy, raw_photo, scene

DARK = noisy(scene(203, 301) * np.float32([0.3, 0.25, 0.2]))
PHOTOS = {
    "8-bit": Photo(to_depth(DARK, np.uint8)),
    "16-bit ProPhoto": Photo(to_depth(DARK, np.uint16), PROPHOTO),
    "float": Photo(DARK),
    "grey": Photo(to_depth(DARK[..., :1], np.uint16)),
    "RAW": raw_photo(srgb_to_linear(DARK)),
}


def fixed(photo, runtime):
    return render(photo, decide(photo, Settings(), Networks(runtime)), runtime, dtype=np.uint8).pixels.astype(int)


@pytest.mark.parametrize("kind", PHOTOS)
def test_torch_renders_as_opencv_does(torch_device, kind):
    photo = PHOTOS[kind]
    correction = lifting(
        PHOTOS["8-bit"], saturation=1.2, balance=camera_balance(photo.sensor) if photo.sensor else WARM
    )
    expected = render(photo, correction).pixels
    result = render_with(TorchKernels(torch_device), photo, correction, tile=128).pixels
    assert result.dtype == expected.dtype
    np.testing.assert_allclose(to_float(result), to_float(expected), atol=1.01 / 255)
    assert np.abs(to_float(result) - to_float(expected)).mean() < 1e-4


@pytest.mark.parametrize("kind", ["8-bit", "RAW"])
def test_the_torch_back_end_gives_the_onnx_picture(torch_device, kind):
    difference = fixed(PHOTOS[kind], Runtime(torch_device, Backend.TORCH)) - fixed(PHOTOS[kind], Runtime())
    assert np.abs(difference).max() <= 2
    assert np.abs(difference).mean() < 0.2


@pytest.mark.skipif(
    not installed_version("onnxruntime-gpu") or not torch.cuda.is_available(), reason="needs onnxruntime-gpu and CUDA"
)
def test_onnx_on_cuda_gives_the_cpu_picture():
    photo = PHOTOS["8-bit"]
    assert np.abs(fixed(photo, Runtime(Device.CUDA, Backend.ONNX)) - fixed(photo, Runtime())).max() <= 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a cuda device")
def test_device_memory_does_not_grow_with_the_photo():
    peaks = []
    for repeats in (12, 36):
        torch.cuda.reset_peak_memory_stats()
        photo = Photo(np.tile(PHOTOS["8-bit"].pixels, (repeats, repeats, 1)))
        render(photo, lifting(photo, balance=WARM), Runtime(Device.CUDA))
        peaks.append(torch.cuda.max_memory_allocated())
    assert peaks[1] < 1.1 * peaks[0]


def test_a_network_answers_each_of_many_threads_for_its_own_picture(torch_device):
    pictures = [np.ascontiguousarray(scene(128, 128).transpose(2, 0, 1)[None]) ** (1 + n / 4) for n in range(8)]
    networks = Networks(Runtime(torch_device, Backend.TORCH))
    with ThreadPoolExecutor(3) as pool:  # more calls than CUDA makes before it records and replays
        answers = list(pool.map(lambda picture: networks.run("wb_rendered", picture)[0], pictures))
    np.testing.assert_allclose(answers, [Networks().run("wb_rendered", each)[0] for each in pictures], atol=3e-3)
    assert np.ptp(answers, axis=0).max() > 1e-2
