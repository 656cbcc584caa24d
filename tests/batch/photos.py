"""Small photos and helpers for the tests of the commands."""

import json
import os
import subprocess
import sys
import time

import numpy as np
from PIL import Image
from skimage import data

COMMAND = [sys.executable, "-m", "photofix"]


def save_photo(path, seed=0, *, gain=0.3, size=(96, 64)):
    """A dark crop of a real photograph; `gain` is in linear light, one number or three."""
    path.parent.mkdir(parents=True, exist_ok=True)
    left = seed * 7 % 200
    picture = Image.fromarray(data.coffee()[seed % 50 :, left : left + 400]).resize(size)
    linear = (np.asarray(picture) / 255) ** 2.2 * gain
    format = {".png": "PNG", ".tif": "TIFF"}.get(path.suffix.lower(), "JPEG")
    Image.fromarray((255 * linear.clip(0, 1) ** (1 / 2.2)).round().astype(np.uint8)).save(path, format)
    return path


def save_photos(folder, count):
    for number in range(count):
        save_photo(folder / f"roll{number % 2}" / f"{number}.jpg", number)
    return folder


def contents(folder):
    """Every file below `folder`, hidden ones too, with its bytes. The record differs from run to run."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): b"" if path.name == "record.sqlite" else path.read_bytes()
        for path in files
    }


def start(*arguments, **options):
    """The real command in a process of its own, printing JSON."""
    command = [*COMMAND, *map(os.fspath, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    """Its exit code, JSON lines and stderr."""
    with process:
        out, err = process.stdout.read(), process.stderr.read()
    return process.returncode, [json.loads(line) for line in out.splitlines()], err


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
