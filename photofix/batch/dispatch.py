"""Feed tasks to a pool, a bounded number at a time, and let no task's failure touch another."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from photofix.batch.pool import Pool
from photofix.errors import PhotofixError
from photofix.settings import Runtime


class Task(Protocol):
    """Picklable work on one photo."""

    @property
    def source(self) -> Path: ...

    def __call__(self, runtime: Runtime) -> Any: ...


def run_tasks[Key](tasks: Iterable[tuple[Key, Task]], pool: Pool) -> Iterator[tuple[Key, Any]]:
    """Each key with its task's result or PhotofixError, as they finish.

    A worker may die of a neighbour's crash or appetite for memory, so its tasks get a second try, alone.
    """
    if pool.executor is None:
        yield from ((key, attempt(task, pool.runtime)) for key, task in tasks)
        return
    suspects = []
    for key, task, future in _finished(tasks, pool):
        try:
            yield key, future.result()
        except pool.deaths:
            suspects.append((key, task))
    for key, task in suspects:
        try:
            yield key, pool.executor.submit(partial(attempt, task, pool.runtime)).result()
        except pool.deaths as death:
            remedy = "the file may be damaged, or too large for the memory"
            yield key, PhotofixError(f"it crashed or hung the worker twice ({death})", remedy, task.source)


def attempt(task: Task, runtime: Runtime) -> Any:
    """The task's result, or its failure as a value."""
    try:
        return task(runtime)
    except Exception as error:
        if os.environ.get("PHOTOFIX_TRACEBACK"):
            raise
        return _as_our_error(error)


def _as_our_error(error: Exception) -> PhotofixError:
    if isinstance(error, PhotofixError):
        return error
    if isinstance(error, MemoryError):
        return PhotofixError("not enough memory", "close other programs, or give batch a lower --jobs")
    if isinstance(error, OSError) and error.strerror:
        return PhotofixError(error.strerror.lower(), "check the path and its permissions", error.filename)
    summary = " ".join(f"{type(error).__name__}: {error}".split())
    return PhotofixError(f"unexpected {summary}", "PHOTOFIX_TRACEBACK=1 shows where")


def _finished[Key](tasks: Iterable[tuple[Key, Task]], pool: Pool) -> Iterator[tuple[Key, Task, Future]]:
    assert pool.executor
    running: dict[Future, tuple[Key, Task, float]] = {}

    def collect() -> list[tuple[Key, Task, Future]]:
        return [(*running.pop(future)[:2], future) for future in wait(running, return_when=FIRST_COMPLETED).done]

    for key, task in tasks:
        share, slots = pool.share_of_memory(task.source), pool.slots()
        finished = []
        while running and (len(running) >= slots or share + sum(held for *_, held in running.values()) > 1):
            finished += collect()
        running[pool.executor.submit(partial(attempt, task, pool.runtime))] = key, task, share
        yield from finished  # after the submission, so that the worker is busy while the caller stores results
    while running:
        yield from collect()
