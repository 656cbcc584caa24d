"""Keep the allocator from slowing down work that makes and frees many arrays."""

import numpy as np


def keep_freed_memory() -> None:
    """Stop glibc from handing freed arrays back to the system, which makes rendering four times as slow.

    It keeps freed memory up to twice the largest block under 32 MB that it has seen freed: see mallopt(3). A second
    such block then comes from the calling thread's heap. NumPy asks Linux to give it huge pages, which spares the
    arrays that take its place thousands of page faults. Neither is touched, so they cost nothing, with any allocator.
    """
    for _ in range(2):
        np.empty(31 * 2**20, np.uint8)
