import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from photofix.batch.dispatch import attempt, run_tasks
from photofix.batch.memory import memory_needed
from photofix.batch.pool import Pool
from photofix.errors import PhotofixError
from photofix.settings import Runtime
from tests.batch.photos import save_photo


@dataclass
class Counting:
    """Notes how many of its calls overlap."""

    source = Path("photo.jpg")
    now: int = 0
    most: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, runtime):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.01)
        with self.lock:
            self.now -= 1


@pytest.mark.parametrize(("share", "most"), [(0.0, 3), (0.4, 2), (5.0, 1)])
def test_slots_and_memory_bound_the_tasks_in_flight(share, most):
    task = Counting()
    with ThreadPoolExecutor(8) as executor:
        pool = Pool(executor, Runtime(), lambda: 3, lambda source: share)
        keys = [key for key, _ in run_tasks(((number, task) for number in range(12)), pool)]
    assert sorted(keys) == list(range(12))
    assert task.most <= most


def test_an_unforeseen_error_becomes_one_line():
    def task(runtime):
        raise ValueError("two\nlines")

    error = attempt(task, Runtime())
    assert isinstance(error, PhotofixError)
    assert error.cause == "unexpected ValueError: two lines"


def test_memory_follows_the_pixels_and_not_the_file_size(tmp_path):
    small, large = (save_photo(tmp_path / f"{side}.png", gain=0, size=(side, side)) for side in (50, 500))
    assert memory_needed(large) == 100 * memory_needed(small)
    assert memory_needed(tmp_path / "gone.jpg") == 0
