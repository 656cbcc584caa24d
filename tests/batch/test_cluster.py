"""A real `dask scheduler` and two `dask worker` processes, on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.batch.photos import contents, finish, save_photos, start, wait_until

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, its process, and those of the workers."""
    with ExitStack() as stack:

        def dask(*arguments):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", "scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0")
        file = tmp_path / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        workers = [dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)]
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, scheduler, workers


def test_results_equal_the_local_ones_though_a_worker_is_killed(cluster, tmp_path):
    address, _, workers = cluster
    here = save_photos(tmp_path / "here" / "in", 16).parent  # paths are relative to a folder that no worker is in
    assert finish(start("batch", "in", "-o", "local", cwd=here))[0] == 0
    process = start("batch", "in", "-o", "remote", "--scheduler", address, cwd=here)
    for _ in range(4):
        process.stdout.readline()
    workers[0].kill()
    code, lines, err = finish(process)
    assert (code, len(lines)) == (0, 12), err
    assert contents(here / "remote") == contents(here / "local")
