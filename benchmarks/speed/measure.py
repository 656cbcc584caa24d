"""Time a whole process and take its peak memory."""

import os
import shutil
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.speed.peers import Command

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    cut_off: bool = False  # stopped at the time limit, so the true time is longer

    def __str__(self) -> str:
        return f"over {self.seconds:.0f} s" if self.cut_off else f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def side_by_side(
    commands: dict[str, Command], clear: Callable[[], None], written: Path | None, budget: float, limit: float
) -> dict[str, Timing | str]:
    """The median of up to 7 runs of each command, taken in turns, or the reason that there is none.

    A command is repeated until it has used `budget` seconds, and stopped after `limit`. `clear` is called before every
    run, and a run counts only if it leaves the file `written`.
    """
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    failures = {name: "not installed" for name, command in commands.items() if not shutil.which(command[0])}
    for _ in range(7):
        for name, command in commands.items():
            if name in failures or sum(run.seconds for run in runs[name]) >= budget:
                continue
            clear()
            timing = _run(command, limit)
            if timing and (timing.cut_off or written is None or written.exists()):
                runs[name].append(timing)
            else:
                failures[name] = "fails"
    return {name: failures.get(name) or _median(runs[name]) for name in commands}


def _median(runs: list[Timing]) -> Timing:
    seconds = statistics.median(run.seconds for run in runs)
    return Timing(seconds, max(run.megabytes for run in runs), any(run.cut_off for run in runs))


def _run(command: Command, limit: float) -> Timing | None:
    """Memory is the kernel's figure for the largest process, or the polled sum of all processes if that is more."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    ended, totals = threading.Event(), [0]

    def watch() -> None:
        while not ended.wait(_POLL_SECONDS):
            with suppress(psutil.Error, ProcessLookupError):
                parent = psutil.Process(process.pid)
                totals.append(sum(member.memory_info().rss for member in [parent, *parent.children(recursive=True)]))
                if time.perf_counter() - start > limit:
                    os.killpg(process.pid, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and seconds < limit:
        return None
    return Timing(seconds, max(usage.ru_maxrss * 1024, *totals) / 1e6, cut_off=process.returncode != 0)
