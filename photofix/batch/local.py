"""Worker processes on this machine.

ProcessPoolExecutor does not fit: one crash breaks all its workers, they outlive a killed parent, and each runs one
call at a time, where a GPU wants processes that decode, render and encode several photos at once.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

HANG_SECONDS = 3600.0  # far more than the largest photo takes in the slowest format


class WorkerDiedError(Exception):
    """The process ended while this call, and perhaps others, ran in it."""


class LocalWorkers(Executor):
    """`processes` workers that each run `threads` calls at once, with `cores` for each call.

    One that dies or hangs is replaced.
    """

    def __init__(self, processes: int, threads: int = 1, cores: int = 1) -> None:
        self._start = partial(_Worker, threads, cores)
        self._workers = [self._start() for _ in range(processes)]

    def submit(self, call: Callable[[], Any], /) -> Future:  # type: ignore[override]
        index = min(range(len(self._workers)), key=lambda index: len(self._workers[index].running))
        if self._workers[index].has_died:
            self._workers[index].kill()
            self._workers[index] = self._start()
        return self._workers[index].submit(call)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Without `wait`, or on Ctrl-C while waiting, ends the workers whatever they are doing."""
        try:
            if wait:
                futures.wait([future for worker in self._workers for future in worker.running.copy().values()])
        finally:
            for worker in self._workers:
                worker.kill()


class _Worker:
    def __init__(self, threads: int, cores: int) -> None:
        self.running: dict[int, Future] = {}
        self._death: WorkerDiedError | None = None
        self._numbers = count()
        self._lock = threading.Lock()
        # Otherwise each library in each worker starts a thread for every core of the machine.
        tuning = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": str(cores), "OPENCV_FOR_THREADS_NUM": str(cores)}
        tuning["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # huge pages spare LibRaw and libheif many page faults
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "photofix.batch.worker", str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**tuning, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent alone
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def has_died(self) -> bool:
        return self._death is not None

    def submit(self, call: Callable[[], Any]) -> Future:
        assert self._process.stdin
        future: Future = Future()
        number = next(self._numbers)
        with self._lock:
            if self._death:
                future.set_exception(self._death)
                return future
            self.running[number] = future
        watchdog = threading.Timer(HANG_SECONDS, self._process.kill)
        watchdog.daemon = True
        watchdog.start()
        future.add_done_callback(lambda _: watchdog.cancel())
        with suppress(OSError):  # it has just died, which `_listen` is about to tell
            pickle.dump((number, call), self._process.stdin)
            self._process.stdin.flush()
        return future

    def kill(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._listener.join()
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, result = pickle.load(replies)
                self.running.pop(number).set_result(result)
        self._process.kill()  # in case it lives but has sent nonsense
        code = self._process.wait()
        with self._lock:
            self._death = WorkerDiedError(signal.strsignal(-code) if code < 0 else f"exit code {code}")
            while self.running:
                self.running.popitem()[1].set_exception(self._death)
