"""A white-balance step must suit a CUDA graph, which a CPU can check, and learn when it is replayed."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from photofix.networks.fc4 import FC4, FC4Config
from photofix.training.loop import Schedule, train
from photofix.training.wb.bre import BREConfig
from photofix.training.wb.data import Data
from photofix.training.wb.good_photos import GoodPhoto
from photofix.training.wb.prepare import make_task
from photofix.training.wb.scenes import Scene, calibrated


def task_for(rendered, device):
    random = np.random.default_rng(0)
    lights = random.uniform(0.6, 1, (8, 3)).astype(np.float32)
    reddish = random.uniform(0.1, 1, (64, 64, 3)).astype(np.float32) * np.float32([1, 0.7, 0.5])
    scenes = calibrated([Scene("set", str(n), reddish * light, light) for n, light in enumerate(lights)])
    photos = [GoodPhoto(random.integers(0, 256, (192, 192, 3), np.uint8), None, "one", 1.0, False)]
    network = FC4(FC4Config(rendered, width=16, histograms=not rendered))
    return make_task(network, Data(scenes, photos), ["set/0"], None if rendered else BREConfig(), 8, device)


@pytest.mark.parametrize("rendered", [False, True])
def test_a_step_neither_reads_from_the_device_nor_copies_to_it(rendered):
    task, used = task_for(rendered, torch.device("cpu")), set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            used.add(operation.overloadpacket.__name__)
            return operation(*arguments, **options or {})

    with Watch():
        task(0).backward()
    assert task.repeats_itself and "convolution_backward" in used
    assert not used & {"_local_scalar_dense", "lift_fresh", "nonzero", "masked_select", "index_put_"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a cuda device")
def test_replayed_steps_learn(tmp_path):
    reports, device = [], torch.device("cuda", 0)
    train(task_for(False, device), Schedule(300, 5e-3), tmp_path / "checkpoint", device, reports.append)
    assert reports[-1].scores["set mean"] < 2
