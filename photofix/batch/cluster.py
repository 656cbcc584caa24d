"""A Dask cluster as a pool. Its workers must see the photos, the output and any weights under the same paths."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from photofix.batch.pool import Capacity, Pool, weights_fingerprint
from photofix.errors import PhotofixError
from photofix.settings import Runtime

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 10, 120


@contextmanager
def cluster_pool(runtime: Runtime, capacity: Capacity) -> Iterator[Pool]:
    runtime = replace(runtime, threads=1, weights=runtime.weights and runtime.weights.absolute())
    try:
        client = Client(capacity.scheduler, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        remedy = "start one with `dask scheduler`, and give the address that it prints"
        raise PhotofixError(f"no Dask scheduler answers at {capacity.scheduler}", remedy) from error

    def slots() -> int:  # one task running and one waiting for each thread, so that none idles on the network
        return capacity.jobs or max(1, 2 * sum(client.nthreads().values()))

    try:
        with client:
            _check_workers(client, runtime)
            yield Pool(client.get_executor(pure=False), runtime, slots, deaths=(KilledWorker,))
    except (CancelledError, CommClosedError) as error:
        raise PhotofixError("lost the Dask scheduler", "restart it, and run the same command again") from error


def _check_workers(client: Client, runtime: Runtime) -> None:
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    except TimeoutError as error:
        raise PhotofixError("the Dask cluster has no workers", "start some with `dask worker ADDRESS`") from error
    expected = weights_fingerprint(runtime)
    for worker, found in client.run(weights_fingerprint, runtime, on_error="return").items():
        if found != expected and not isinstance(found, OSError):  # an OSError: it has just left the cluster
            cause = f"cannot work ({found})" if isinstance(found, Exception) else "has other weights"
            raise PhotofixError(f"the Dask worker {worker} {cause}", "install the same photofix there as here")
