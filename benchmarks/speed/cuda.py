"""Inside one process, with the `cuda` extra: each stage on the GPU beside one CPU core, and the device memory.

python -m benchmarks.speed.cuda FOLDER, where the folder keeps the inputs.
"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import torch
from nvidia import nvimgcodec

from benchmarks.speed.cases import Bench
from photofix.backends import Networks
from photofix.files import read_photo
from photofix.files.formats import Format
from photofix.pipeline import decide
from photofix.pipeline.finish import finish
from photofix.pipeline.proxy import Proxy
from photofix.settings import Device, Output, Runtime, Settings

CPU, GPU = Runtime(Device.CPU, threads=1), Runtime(Device.CUDA, threads=1)


def row(name: str, on_cpu: Callable[[], object], on_gpu: Callable[[], object]) -> None:
    torch.cuda.reset_peak_memory_stats()
    cpu, gpu = (1000 * min(timeit.repeat(call, number=1, repeat=5)) for call in (on_cpu, on_gpu))
    print(f"| {name} | {cpu:.0f} ms | {gpu:.0f} ms | {torch.cuda.max_memory_allocated() / 1e6:.0f} MB |", flush=True)


def main(bench: Bench) -> None:
    print(f"| Stage | One core | {torch.cuda.get_device_name()} | Device memory |\n| --- | --- | --- | --- |")
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    source = bench.photo(12)
    photo = read_photo(source)
    row("Decide, 12 MP", *(partial(decide, photo, Settings(), Networks(runtime)) for runtime in (CPU, GPU)))
    correction = decide(photo, Settings(), Networks(CPU))
    decoder = nvimgcodec.Decoder()
    row("Decode, 12 MP", partial(read_photo, source), lambda: decoder.decode(source.read_bytes()))
    for size in (12, 48):
        # Rendering in place would spoil the photo for the next repeat, but neither way to a JPEG does that.
        proxy = Proxy.of(read_photo(bench.photo(size)))
        write = partial(
            finish, proxy, correction, bench.folder / "stage.jpg", Format.JPEG, output=Output(overwrite=True)
        )
        row(f"Render and encode, {size} MP", partial(write, runtime=CPU), partial(write, runtime=GPU))


if __name__ == "__main__":
    main(Bench(Path(sys.argv[1])))
