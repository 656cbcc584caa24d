"""How much memory a photo will take, and how much there is."""

import subprocess
import warnings
from contextlib import suppress
from pathlib import Path

import psutil
from PIL import Image

from photofix.files.formats import Format, format_by_name
from photofix.settings import Device

WORKER_BYTES = 200e6  # a worker process with its libraries and networks, at rest

# At the peak of one photo: decoded pixels, the codec's own buffers and the encoded result.
_BYTES_PER_PIXEL = {
    Format.JPEG: 6,
    Format.PNG: 12,
    Format.TIFF: 16,
    Format.WEBP: 14,
    Format.AVIF: 24,
    Format.HEIC: 24,
    Format.RAW: 16,
}
_PIXELS_PER_FILE_BYTE = {Format.RAW: 3}  # at the tightest compression that cameras use
_PIXELS_PER_LOSSY_FILE_BYTE = 12


def default_budget() -> float:
    """Bytes: half of the memory of the machine, or of the container if that is less."""
    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no container, or "max"
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory / 2


def free_device_bytes(device: Device) -> float:
    """Of the fullest GPU, by the driver's own program, as torch takes seconds to import. Apple's has the machine's."""
    if device == Device.MPS:
        return default_budget()
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    try:
        return min(map(int, subprocess.run(query, capture_output=True, check=True).stdout.split())) * 2**20
    except OSError, ValueError, subprocess.CalledProcessError:
        return 0  # one worker then, which will say what is wrong


def memory_needed(source: Path, output: Format | None = None) -> float:
    """Bytes, roughly, from a header that Pillow parses in Python or else from the file's size. No decoder runs."""
    format = format_by_name(source) or Format.RAW
    try:
        pixels: float = source.stat().st_size * _PIXELS_PER_FILE_BYTE.get(format, _PIXELS_PER_LOSSY_FILE_BYTE)
        if format in (Format.JPEG, Format.PNG, Format.TIFF) and source.is_file():
            pixels = _pixels_by_header(source) or pixels
    except OSError:
        return 0
    return pixels * max(_BYTES_PER_PIXEL[format], _BYTES_PER_PIXEL[output or format])


def _pixels_by_header(source: Path) -> float | None:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=("JPEG", "PNG", "TIFF")) as image:
            return image.width * image.height
    except Image.DecompressionBombError:
        return float("inf")  # too large for Pillow to tell, so it is worked on alone
    except Exception:  # a worker will say what is wrong with the file
        return None
