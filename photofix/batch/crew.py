"""Run one stage of a job: start the right pool, load the networks, count progress, and stop the pool."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photofix.batch.dispatch import Task, run_tasks
from photofix.batch.pool import Capacity, Pool, local_pool
from photofix.errors import PhotofixError
from photofix.files.formats import Format
from photofix.settings import Runtime

Advance = Callable[[bool], object]  # called after each photo, with whether it failed
Progress = Callable[[str, int], AbstractContextManager[Advance]]  # of a label and a number of photos


def no_progress(label: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda failed: None)


@dataclass(frozen=True)
class Crew:
    runtime: Runtime
    capacity: Capacity
    format: Format | None = None  # of the results, which bears on the memory that a photo takes
    progress: Progress = no_progress
    # A batch sweeps up after killed workers, and outlives any crash. Otherwise a lone photo runs in this process, and
    # an interruption lets workers finish the photos that they have begun.
    is_batch: bool = False

    @contextmanager
    def run[Key](
        self, label: str, tasks: Iterable[tuple[Key, Task]], count: int
    ) -> Iterator[Iterator[tuple[Key, Any]]]:
        """The results of `count` tasks as `run_tasks` gives them. No worker outlives the block."""
        if count == 0 or (count == 1 and not self.is_batch):
            yield run_tasks(tasks, Pool(None, self.runtime))
            return
        with self.progress(label, count) as advance, self._pool(count) as pool:
            # Damaged weights or a missing GPU end the job with one message, and not with one for each photo.
            for _, problem in run_tasks([(None, _TryNetworks())] * pool.slots(), pool):
                if problem:
                    raise problem
            yield _counted(run_tasks(tasks, pool), advance)

    def _pool(self, count: int) -> AbstractContextManager[Pool]:
        if self.capacity.scheduler:
            from photofix.batch.cluster import cluster_pool

            return cluster_pool(self.runtime, self.capacity)
        return local_pool(self.runtime, self.capacity, count, self.format, finish_started=not self.is_batch)


@dataclass(frozen=True)
class _TryNetworks:
    source = Path("the networks")

    def __call__(self, runtime: Runtime) -> None:
        from photofix.backends import Networks

        Networks(runtime).describe()


def _counted[Key](results: Iterator[tuple[Key, Any]], advance: Advance) -> Iterator[tuple[Key, Any]]:
    for key, result in results:
        advance(isinstance(result, PhotofixError))
        yield key, result
