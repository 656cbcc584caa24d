"""Run the same small kernels again and again as one CUDA graph: launching them singly takes far longer than they do."""

from collections.abc import Callable

import torch

_REHEARSALS = 3  # ordinary calls first, in which libraries and optimisers make what they keep


class Replayed[Result]:
    """`work`, recorded after a few calls and from then on replayed, on a stream of its own.

    It takes its inputs from tensors that stay in place, and each call's result overwrites the last. Its shapes must not
    vary, and it may neither read a value back from the device nor copy one to it.
    """

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work, self._calls = work, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self) -> Result:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            if self._calls < _REHEARSALS:
                self._result = self._work()
            else:
                if self._calls == _REHEARSALS:
                    with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                        self._result = self._work()
                self._graph.replay()
        self._calls += 1
        torch.cuda.current_stream().wait_stream(self._stream)
        return self._result
