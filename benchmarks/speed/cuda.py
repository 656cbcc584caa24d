"""Inside one process on a CUDA machine: each stage on the GPU beside one CPU core, device memory, and nvJPEG.

python -m benchmarks.speed.cuda FOLDER, where the folder keeps the inputs.
"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torchvision import io

from benchmarks.speed.cases import Bench
from benchmarks.speed.peers import JPEG_QUALITY
from photofix.backends import Networks
from photofix.files import read_photo, write_photo
from photofix.files.formats import Format
from photofix.pipeline import decide, render
from photofix.settings import Device, Runtime, Settings

CPU, GPU = Runtime(Device.CPU, threads=1), Runtime(Device.CUDA, threads=1)


def row(name: str, on_cpu: Callable[[], object], on_gpu: Callable[[], object]) -> None:
    torch.cuda.reset_peak_memory_stats()
    cpu, gpu = (1000 * min(timeit.repeat(call, number=1, repeat=3)) for call in (on_cpu, on_gpu))
    print(f"| {name} | {cpu:.0f} ms | {gpu:.0f} ms | {torch.cuda.max_memory_allocated() / 1e6:.0f} MB |", flush=True)


def main(bench: Bench) -> None:
    print(f"| Stage | One core | {torch.cuda.get_device_name()} | Device memory |\n| --- | --- | --- | --- |")
    source = bench.photo(12)
    photo = read_photo(source)
    row("Decide, 12 MP", *(partial(decide, photo, Settings(), Networks(runtime)) for runtime in (CPU, GPU)))
    correction = decide(photo, Settings(), Networks(CPU))
    for size in (12, 48):
        large = read_photo(bench.photo(size))
        row(f"Render, {size} MP", *(partial(render, large, correction, runtime) for runtime in (CPU, GPU)))

    # With the copies to and from the host, since a whole photo may not stay on the device.
    row(
        "Decode 12 MP; nvJPEG",
        lambda: read_photo(source),
        lambda: io.decode_jpeg(io.read_file(source), device=GPU.device.value).permute(1, 2, 0).contiguous().cpu(),
    )
    pixels = torch.from_numpy(photo.pixels)
    row(
        "Encode 12 MP; nvJPEG",
        lambda: write_photo(photo, bench.out / "cpu.jpg", format=Format.JPEG, quality=JPEG_QUALITY, overwrite=True),
        lambda: io.encode_jpeg(pixels.to(GPU.device.value).permute(2, 0, 1).contiguous(), JPEG_QUALITY).cpu(),
    )


if __name__ == "__main__":
    main(Bench(Path(sys.argv[1])))
