import pytest
import torch

from photofix.settings import Device


@pytest.fixture(params=[Device.CPU, Device.CUDA, Device.MPS])
def torch_device(request):
    if not torch.get_device_module(request.param.value).is_available():
        pytest.skip(f"needs a {request.param} device")
    return request.param
