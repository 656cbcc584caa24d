"""Memory for a JPEG's pixels, made ready on an idle core while NumPy is being imported.

The first touch of fresh memory is slow: in a virtual machine it can take longer than the decoding itself.
"""

import mmap
from collections.abc import Callable
from pathlib import Path

from photofix import huge_pages
from photofix.files.codecs.jpeg_markers import Frame, read_segments

# Gives so many bytes for a decoder to fill, or None to leave that to the decoder.
Allocator = Callable[[int], mmap.mmap | memoryview | None]

MOST_BYTES = 200_000_000  # a header is not yet to be trusted, and more would not be ready in time


def canvas_for(path: Path) -> mmap.mmap | None:
    """None for a file that is too large, or whose faults are for the decoder to report."""
    try:
        with path.open("rb") as file:
            frame = Frame.of(read_segments(file))
        if frame.samples > MOST_BYTES:
            return None
        canvas = mmap.mmap(-1, frame.samples, access=mmap.ACCESS_COPY)
    except OSError, ValueError:  # no header, no size, or no memory
        return None
    huge_pages.touch(canvas)
    return canvas
