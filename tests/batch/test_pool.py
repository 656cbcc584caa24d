import os
from functools import partial

import pytest

from photofix.batch import local, memory, pool
from photofix.settings import Device, Runtime


@pytest.mark.parametrize(
    ("device_gigabytes", "jobs", "processes", "in_flight"),
    [(80, None, 16, 32), (7, None, 4, 16), (0, None, 1, 4), (80, 3, 1, 3), (7, 40, 4, 40)],
)
def test_gpu_workers_fit_the_cores_and_the_device(device_gigabytes, jobs, processes, in_flight, monkeypatch):
    started = []

    class Workers(local.LocalWorkers):
        def __init__(self, count, threads, cores):
            started.append((count, threads))
            super().__init__(0)

    monkeypatch.setattr(local, "LocalWorkers", Workers)
    monkeypatch.setattr(pool, "available_cores", lambda: 16)
    monkeypatch.setattr(memory, "free_device_bytes", lambda device: device_gigabytes * 1e9)
    with pool.local_pool(Runtime(Device.CUDA), pool.Capacity(jobs, gigabytes=64), 1000, None) as workers:
        assert (started, workers.slots()) == ([(processes, in_flight // processes)], in_flight)


@pytest.mark.parametrize(("jobs", "threads"), [(1, "4"), (4, "1")])
def test_the_cores_are_shared_among_torch_s_workers(jobs, threads, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(pool, "available_cores", lambda: 4)
    with pool.local_pool(Runtime(), pool.Capacity(jobs), 10, None) as workers:
        assert workers.executor.submit(partial(os.getenv, "OMP_NUM_THREADS")).result() == threads
