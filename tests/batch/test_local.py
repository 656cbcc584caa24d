"""Real worker processes: crashes, kills and Ctrl-C."""

import os
import signal
import time
from functools import partial

import cv2
import psutil
import pytest

from photofix.batch import local
from photofix.batch.local import LocalWorkers, WorkerDiedError
from tests.batch.photos import contents, finish, save_photo, save_photos, start, wait_until

COUNT = 16

# Loaded by every Python process that has its folder on the path.
CRASHING_DECODER = """
import os, signal, sys

def crash(event, arguments):
    if event == "open" and str(arguments[0]).endswith("crash.jpg") and "photofix.batch.worker" in sys.orig_argv:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(crash)
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A folder of photos, and the contents that an unbroken run gives."""
    folder = save_photos(tmp_path_factory.mktemp("job") / "in", COUNT)
    assert finish(start("batch", folder, "--jobs", "1"))[0] == 0
    return folder, contents(folder.with_name("in_fixed"))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_killed_twice_ends_as_an_unbroken_one(job, tmp_path):
    folder, expected = job
    for photos_before_the_kill in (1, 7):
        with start("batch", folder, "-o", tmp_path, "--jobs", "2") as process:
            for _ in range(photos_before_the_kill):
                process.stdout.readline()
            workers = psutil.Process(process.pid).children()
            process.kill()
        wait_until(lambda workers=workers: all(map(has_ended, workers)))
    code, lines, _ = finish(start("batch", folder, "-o", tmp_path, "--jobs", "2"))
    assert code == 0
    assert {line["status"] for line in lines} == {"done", "skipped"}
    assert contents(tmp_path) == expected


def test_ctrl_c_stops_cleanly(job, tmp_path):
    folder, expected = job
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    process = start("batch", folder, "-o", tmp_path, "--jobs", "1", preexec_fn=hear_ctrl_c)
    process.stdout.readline()
    workers = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    code, _, err = finish(process)
    assert code == 130
    assert "stopped" in err and "Traceback" not in err
    assert workers and all(map(has_ended, workers))
    assert contents(tmp_path).items() < expected.items()


def test_two_runs_at_once_do_not_corrupt_the_folder(job, tmp_path):
    folder, expected = job
    runs = [finish(run) for run in [start("batch", folder, "-o", tmp_path, "--jobs", "1") for _ in range(2)]]
    assert sum(line["status"] == "done" for _, lines, _ in runs for line in lines) == COUNT
    assert contents(tmp_path) == expected


def test_a_crash_costs_only_its_own_photo(tmp_path):
    for name in ("a.jpg", "crash.jpg", "z.jpg"):
        save_photo(tmp_path / "in" / name)
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    code, lines, err = finish(start("batch", tmp_path / "in", "--jobs", "1", env=environment))
    assert code == 1
    assert [line["status"] for line in sorted(lines, key=lambda line: line["input"])] == ["done", "failed", "done"]
    assert "crash.jpg: it crashed" in err


def test_damaged_weights_end_the_job_with_one_line(job, tmp_path):
    (tmp_path / "exposure.onnx").write_text("scribble")
    code, _, err = finish(start("batch", job[0], "-o", tmp_path / "out", "--weights", tmp_path, "--jobs", "1"))
    assert code == 1
    assert len(err.splitlines()) == 1 and "exposure.onnx" in err


def test_a_worker_that_hangs_is_killed(monkeypatch):
    monkeypatch.setattr(local, "HANG_SECONDS", 0.1)
    with LocalWorkers(processes=1) as workers, pytest.raises(WorkerDiedError):
        workers.submit(partial(time.sleep, 100)).result(60)


def test_the_threads_of_one_worker_overlap_and_die_together(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")  # reading it waits for a writer
    workers = LocalWorkers(processes=1, threads=2)
    try:
        reading = workers.submit(pipe.read_text)
        workers.submit(partial(pipe.write_text, "at once"))
        assert reading.result(60) == "at once"
        neighbour = workers.submit(pipe.read_text)
        workers.submit(partial(os._exit, 3))
        with pytest.raises(WorkerDiedError, match="exit code 3"):
            neighbour.result(60)
        assert workers.submit(partial(abs, -1)).result(60) == 1
    finally:
        workers.shutdown(wait=False)


@pytest.mark.parametrize("cores", [1, 3])
def test_opencv_keeps_to_a_workers_share_of_the_cores(cores):
    with LocalWorkers(1, cores=cores) as workers:
        assert workers.submit(cv2.getNumThreads).result() == cores
