"""What is measured. Each case gives the rows of one Markdown table, its header first."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import peers
from benchmarks.speed.measure import Timing, side_by_side
from benchmarks.speed.peers import Command
from benchmarks.speed.training import steps_a_second

Rows = Iterator[list[str]]

# Suffix of the input -> its name, and the suffix of the output. Neither peer writes HEIC.
FORMATS = {
    "jpg": ("JPEG", "jpg"),
    "dng": ("RAW to JPEG", "jpg"),
    "tif": ("16-bit TIFF", "tif"),
    "png": ("PNG", "png"),
    "heic": ("HEIC to JPEG", "jpg"),
}
# The plain photo is 4:2:0, upright and sRGB. Cameras write 4:2:2, and editors 4:4:4 at their higher qualities.
JPEG_KINDS = {
    "422": "4:2:2",
    "422-turned": "4:2:2, on its side",
    "420-turned-p3": "4:2:0, on its side, Display P3",
    "444": "4:4:4",
    "420-progressive": "4:2:0, progressive",
    "444-progressive": "4:4:4, progressive",
}


@dataclass(frozen=True)
class Bench:
    folder: Path  # inputs are kept here from run to run
    formats: Sequence[str] = tuple(FORMATS)
    sizes: Sequence[float] = (1, 12, 24, 96)  # megapixels
    batch_size: int = 100
    budget: float = 3  # seconds of repeats for each command

    @property
    def out(self) -> Path:
        return self.folder / "out"

    def photo(self, megapixels: float, suffix: str = "jpg", kind: str = "") -> Path:
        return self.made(f"{megapixels:g}mp{kind and '-'}{kind}.{suffix}", "inputs", str(megapixels), kind)

    def made(self, name: str, module: str, *arguments: str) -> Path:
        """The input `name`, which `module` writes unless it is there already."""
        if not (self.folder / name).exists():
            self.clear()
            # In a process of its own, since Linux starts a child's peak memory at its parent's.
            program = [sys.executable, "-m", f"benchmarks.speed.{module}"]
            subprocess.run([*program, self.out / name, *arguments], check=True)
            (self.out / name).rename(self.folder / name)
        return self.folder / name

    def photos(self, count: int, megapixels: float) -> Path:
        folder, photo = self.folder / f"{count}x{megapixels:g}mp", self.photo(megapixels)
        folder.mkdir(exist_ok=True)
        for copy in (folder / f"{number}.jpg" for number in range(count)):
            if not copy.exists():
                shutil.copy(photo, copy)
        return folder

    def clear(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(parents=True)

    def compare(self, commands: dict[str, Command], written: Path | None, limit: float = 20) -> dict[str, Timing | str]:
        return side_by_side(commands, self.clear, written, self.budget, limit)

    def time(self, command: Command) -> Timing | str:
        return self.compare({"": command}, None, limit=3600)[""]

    def darktable(self, source: Path, target: Path) -> Command:
        configuration = self.folder / "darktable"
        if not configuration.exists() and shutil.which("darktable-cli"):  # its first start builds a database
            self.time(peers.darktable(self.photo(1), self.out / "first.jpg", configuration))
        return peers.darktable(source, target, configuration)


def enhance(bench: Bench) -> Rows:
    """`photofix enhance` on one photo. The other peer is RawTherapee for RAW, else ImageMagick."""
    yield ["Photo", "photofix", "darktable-cli", "Other peer", "Against the faster"]
    for suffix in bench.formats:
        name, target_suffix = FORMATS[suffix]
        other = peers.rawtherapee if suffix == "dng" else peers.imagemagick
        for size in bench.sizes:
            source = bench.photo(size, suffix)
            target = bench.out / f"{source.stem}.{target_suffix}"
            commands = {
                "photofix": peers.enhance(source, target),
                "darktable": bench.darktable(source, target),
                "other": other(source, target),
            }
            yield [f"{name}, {size:g} MP", *_with_ratio(bench.compare(commands, target))]


def kinds(bench: Bench) -> Rows:
    """`photofix enhance` on the 24 MP JPEG as cameras, phones and editors store it. ImageMagick is the slower peer."""
    yield ["Stored as", "photofix", "darktable-cli", "Against it"]
    for kind, name in JPEG_KINDS.items():
        source, target = bench.photo(24, kind=kind), bench.out / "fixed.jpg"
        commands = {"photofix": peers.enhance(source, target), "darktable": bench.darktable(source, target)}
        yield [name, *_with_ratio(bench.compare(commands, target))]


def scaling(bench: Bench) -> Rows:
    """`photofix enhance` on ever larger JPEG files."""
    yield ["Megapixels", "photofix", "Per megapixel"]
    for size in (24, 96, 240):
        timing = bench.time(peers.enhance(bench.photo(size), bench.out / "fixed.jpg"))
        each = (
            f"{1000 * timing.seconds / size:.1f} ms, {timing.megabytes / size:.1f} MB"
            if isinstance(timing, Timing)
            else ""
        )
        yield [str(size), str(timing), each]


def commands(bench: Bench) -> Rows:
    """The other ways in, on a 24 MP JPEG."""
    photo, target = bench.photo(24), bench.out / "fixed.jpg"
    api = "import sys, photofix; photofix.enhance_file(*sys.argv[1:])"
    yield ["Command", "Whole process"]
    yield ["`photofix --help`", str(bench.time(peers.photofix("--help")))]
    yield ["`photofix wb --show-illuminant`", str(bench.time(peers.photofix("wb", "--show-illuminant", photo)))]
    yield ["`photofix wb`", str(bench.time(peers.photofix("wb", photo, "-o", target)))]
    yield ["`photofix.enhance_file` in Python", str(bench.time([sys.executable, "-c", api, photo, target]))]


def batch(bench: Bench) -> Rows:
    """`photofix batch` on a folder of 12 MP JPEG files."""
    folder = bench.photos(bench.batch_size, 12)
    tools = {
        "photofix": peers.photofix("batch", folder, "-o", bench.out),
        "darktable": bench.darktable(folder, bench.out),
        "imagemagick": peers.imagemagick_folder(folder, bench.out),
    }
    yield ["Photos", "photofix", "darktable-cli", "ImageMagick on all cores", "Against the faster"]
    yield [str(bench.batch_size), *_with_ratio(bench.compare(tools, bench.out / "0.jpg", limit=3600))]


def gpu(bench: Bench) -> Rows:
    """`photofix batch` on 12 MP JPEG files, on all cores and on CUDA. The rate is that of the second half."""
    yield ["Device", "Photos", "Whole command", "First result after", "Photos a second"]
    for device, count in (("cpu", 4 * bench.batch_size), ("cuda", 12 * bench.batch_size)):
        command = peers.photofix("batch", bench.photos(count, 12), "-o", bench.out, "--device", device)
        bench.clear()
        start = time.time()
        subprocess.run(command, check=True, capture_output=True)
        whole, done = time.time() - start, sorted(path.stat().st_ctime - start for path in bench.out.glob("*.jpg"))
        rate = (count - 1 - count // 2) / (done[-1] - done[count // 2])
        yield [device, str(count), f"{whole:.1f} s", f"{done[0]:.1f} s", f"{rate:.0f}"]


def many(bench: Bench) -> Rows:
    """`photofix batch --no-exposure` on many small files, where the batch's own work shows; then again, once done."""
    yield ["Photos", "First run", "Per photo", "Second run"]
    for count in (10 * bench.batch_size, 100 * bench.batch_size):
        command = peers.photofix("batch", bench.photos(count, 0.02), "-o", bench.out, "--no-exposure")
        first = bench.time(command)
        again = side_by_side({"": command}, lambda: None, None, bench.budget, 3600)[""]
        yield [
            str(count),
            str(first),
            f"{1000 * first.seconds / count:.1f} ms" if isinstance(first, Timing) else "",
            str(again),
        ]


def training(bench: Bench) -> Rows:
    """`photofix train --from shipped --batch-size 16` for 20 seconds on made-up data, validation included."""
    data = bench.made("training", "training")
    runs: dict[str, Command] = {
        "Exposure": ["exposure", data / "photos"],
        "White balance, RAW": ["wb", data / "lit"],
        "White balance, rendered": ["wb", data / "lit", data / "photos", "--for", "rendered"],
    }
    yield ["Network", "Steps a second"]
    for name, arguments in runs.items():
        bench.clear()
        options = ["--from", "shipped", "--batch-size", "16", "--minutes", "0.33", "--steps", "100000"]
        yield [name, steps_a_second(peers.photofix("train", *arguments, *options, "-o", bench.out))]


def _with_ratio(timings: dict[str, Timing | str]) -> list[str]:
    ours, *others = timings.values()
    best = min((other for other in others if isinstance(other, Timing)), key=lambda other: other.seconds, default=None)
    ratio = ""
    if best and isinstance(ours, Timing) and not ours.cut_off:
        ratio = f"{'over ' * best.cut_off}{best.seconds / ours.seconds:.1f}x"
    return [*map(str, timings.values()), ratio]


CASES = {case.__name__: case for case in (enhance, kinds, scaling, commands, batch, many, training, gpu)}
