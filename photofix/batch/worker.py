"""The program of a worker process: `python -m photofix.batch.worker THREADS`.

Reads pickled (number, call) pairs from stdin and writes (number, result) pairs to stdout.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def serve(threads: int) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a codec prints must not land among the replies
    replying = threading.Lock()

    def answer(number: int, call: Callable[[], object]) -> None:
        try:
            reply = pickle.dumps((number, call()))
            with replying:
                replies.write(reply)
                replies.flush()
        except BaseException:
            os._exit(1)  # the parent hears of a death, but would wait for ever on silence

    pool = ThreadPoolExecutor(threads)
    try:
        while True:
            pool.submit(answer, *pickle.load(sys.stdin.buffer))
    except EOFError, pickle.UnpicklingError:
        os._exit(0)  # the parent is gone, perhaps killed: stop in the middle of a photo rather than outlive it


if __name__ == "__main__":
    serve(int(sys.argv[1]))
