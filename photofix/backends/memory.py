"""Keep the allocator from slowing down work that makes and frees many arrays."""

from functools import cache

import numpy as np

from photofix import huge_pages

_BLOCK = 31 * 2**20


def keep_freed_memory() -> None:
    """Stop glibc from handing freed arrays back to the system, which makes rendering four times as slow.

    It keeps freed memory up to twice the largest block under 32 MB that it has seen freed: see mallopt(3). A second
    such block then comes from the calling thread's heap. NumPy asks Linux to give it huge pages, which spares the
    arrays that take its place thousands of page faults; so it is left out where huge pages have proved slow. Neither is
    touched, so they cost nothing, with any allocator.
    """
    _raise_limit()
    if not huge_pages.proved_slow.is_set():
        np.empty(_BLOCK, np.uint8)


@cache
def _raise_limit() -> None:
    np.empty(_BLOCK, np.uint8)
