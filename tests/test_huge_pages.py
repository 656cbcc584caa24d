import itertools
import mmap
import sys
from threading import Event

import pytest

from photofix import huge_pages


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has huge pages")
@pytest.mark.parametrize(("seconds_a_piece", "are_slow"), [(0.0003, False), (0.008, True)])
def test_every_page_is_touched_and_slow_ones_are_given_up(seconds_a_piece, are_slow, monkeypatch):
    monkeypatch.setattr(huge_pages, "proved_slow", Event())
    monkeypatch.setattr(huge_pages.time, "thread_time", itertools.count(step=seconds_a_piece).__next__)

    class Memory(mmap.mmap):
        def madvise(self, advice):
            self.advice = advice

    memory = Memory(-1, 9_000_001)
    memory[:] = b"\1" * len(memory)
    huge_pages.touch(memory)
    assert memory.find(b"\1") == -1
    assert huge_pages.proved_slow.is_set() == are_slow
    assert memory.advice == (mmap.MADV_NOHUGEPAGE if are_slow else mmap.MADV_HUGEPAGE)
