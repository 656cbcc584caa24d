"""Ask Linux for huge pages, until they prove slow. No NumPy, so that this can be done while that loads.

Their first touch is six times as quick as that of small pages, or six times as slow: a virtual machine may hand whole
free blocks back to its host, and keep only the scraps that small pages come from.
"""

import ctypes
import mmap
import time
from contextlib import suppress
from threading import Event

_PIECE = 4 * 2**20
_SLOWER_THAN_SMALL_PAGES = 0.002  # seconds for a piece

proved_slow = Event()


def touch(memory: mmap.mmap) -> None:
    """Have all the pages of fresh `memory` put in place, without holding the GIL."""
    start, done = ctypes.c_char.from_buffer(memory), 0
    with suppress(AttributeError, OSError):  # only Linux has them
        memory.madvise(mmap.MADV_HUGEPAGE)
        while done < len(memory) and not proved_slow.is_set():
            began, size = time.thread_time(), min(_PIECE, len(memory) - done)
            ctypes.memset(ctypes.byref(start, done), 0, size)
            done += size
            if time.thread_time() - began > _SLOWER_THAN_SMALL_PAGES:
                proved_slow.set()
        if done < len(memory):
            memory.madvise(mmap.MADV_NOHUGEPAGE)
    ctypes.memset(ctypes.byref(start, done), 0, len(memory) - done)
