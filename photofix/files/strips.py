"""Work through a picture in strips of rows, on several cores and in little memory."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import DTypeLike

from photofix.cores import available_cores

_MOST_THREADS = 8


def rows_for(width: int, pixels: int = 1 << 18) -> int:
    """The height of a strip of about so many pixels. It does not depend on the machine, so neither does the output."""
    return max(pixels // width, 1)


def map_strips[Result](
    work: Callable[[slice], Result], height: int, rows: int, threads: int | None = None
) -> Iterator[Result]:
    """The results of `work` on each strip of rows, from the top down."""
    if height <= rows:
        yield work(slice(0, height))
        return
    threads = min(threads or available_cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for top in range(0, height, rows):
            running.append(pool.submit(work, slice(top, min(top + rows, height))))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        for future in running:
            yield future.result()


def fill_strips(target: np.ndarray, work: Callable[[slice], np.ndarray], rows: int | None = None) -> np.ndarray:
    """Set each strip of `target` to what `work` makes for those rows."""

    def fill(strip: slice) -> None:
        target[strip] = work(strip)

    deque(map_strips(fill, len(target), rows or rows_for(target.shape[1])), maxlen=0)
    return target


def convert_strips(
    pixels: np.ndarray, convert: Callable[[np.ndarray], np.ndarray], dtype: DTypeLike, channels: int | None = None
) -> np.ndarray:
    """A new (H, W, C) picture from a pixel-by-pixel function, whose float temporaries stay the size of a strip."""
    target = np.empty((*pixels.shape[:2], channels or pixels.shape[2]), dtype)
    return fill_strips(target, lambda strip: convert(pixels[strip]))
