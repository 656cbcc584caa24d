"""Where tasks run: in this process, in worker processes, or on a Dask cluster."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from photofix.cores import available_cores
from photofix.errors import UsageError
from photofix.files.formats import Format
from photofix.settings import Device, Runtime

# One process cannot feed a GPU, since its Python work holds the GIL; but each takes memory on both sides.
_GPU_WORKER_BYTES, _GPU_WORKER_DEVICE_BYTES = 2e9, 1.6e9
_PHOTOS_A_GPU_WORKER = 2  # one is decoded while the other waits for the device


@dataclass(frozen=True)
class Capacity:
    """How much may be worked on at once."""

    jobs: int | None = None  # photos; None: one for each core
    gigabytes: float | None = None  # of memory on this machine; None: half of it
    scheduler: str | None = None  # the address of a Dask scheduler, in place of this machine

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"cannot run {self.jobs} jobs", "give 1 or more")
        if self.gigabytes is not None and not self.gigabytes > 0:
            raise UsageError(f"cannot work in {self.gigabytes:g} GB", "give more than 0")


@dataclass(frozen=True)
class Pool:
    executor: Executor | None  # None: this process, one task after another
    runtime: Runtime  # for one photo
    slots: Callable[[], int] = lambda: 1  # tasks in flight at most; a cluster can grow
    share_of_memory: Callable[[Path], float] = lambda source: (
        0.0
    )  # that a photo takes; those in flight sum to 1 at most
    deaths: tuple[type[Exception], ...] = ()  # what a future raises when its worker has died


@contextmanager
def local_pool(
    runtime: Runtime, capacity: Capacity, photos: int, format: Format | None, *, finish_started: bool = False
) -> Iterator[Pool]:
    """On the CPU a process for each photo in flight; on a GPU each has threads for several.

    Leaving early kills the workers, unless `finish_started` lets them finish the photos they have begun.
    """
    from photofix.batch.local import LocalWorkers, WorkerDiedError
    from photofix.batch.memory import WORKER_BYTES, default_budget, free_device_bytes, memory_needed

    budget = capacity.gigabytes * 1e9 if capacity.gigabytes else default_budget()
    cores = available_cores()
    if runtime.device in (Device.CUDA, Device.MPS):
        each = _GPU_WORKER_BYTES
        fitting = min(budget / 2 / each, free_device_bytes(runtime.device) / _GPU_WORKER_DEVICE_BYTES)
        processes, jobs = _gpu_crew(photos, capacity.jobs, cores, fitting)
    else:
        each = WORKER_BYTES
        processes = jobs = max(1, min(photos, capacity.jobs or min(cores, math.floor(budget / 2 / each))))
    spare = max(budget - processes * each, 1)

    def share_of_memory(source: Path) -> float:
        return memory_needed(source, format) / spare

    runtime = replace(runtime, threads=max(1, cores // jobs))
    workers = LocalWorkers(processes, math.ceil(jobs / processes), runtime.thread_count)
    try:
        yield Pool(workers, runtime, lambda: jobs, share_of_memory, (WorkerDiedError,))
    finally:
        workers.shutdown(wait=finish_started)


def _gpu_crew(photos: int, asked: int | None, cores: int, fitting: float) -> tuple[int, int]:
    """Processes, and photos in flight. If few processes are `fitting` in memory, each takes up to twice its share."""
    wanted = max(1, min(photos, asked or _PHOTOS_A_GPU_WORKER * cores))
    processes = max(1, math.floor(min(wanted / _PHOTOS_A_GPU_WORKER, fitting)))
    return processes, wanted if asked else min(wanted, 2 * _PHOTOS_A_GPU_WORKER * processes)


def weights_fingerprint(runtime: Runtime) -> str:
    from photofix.backends import Networks

    return Networks(runtime).fingerprint()
