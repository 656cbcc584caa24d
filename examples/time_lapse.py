"""Make a flickering time-lapse in the current folder, fix it with and without --sequence, and measure the flicker.

python examples/time_lapse.py [FRAMES]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from photofix.colour.curves import linear_to_srgb, srgb_to_linear

FRAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 40


def make_frames(folder: Path) -> None:
    """Exposure jumps by 0.3 stops and each channel by 0.06, as standard deviations."""
    scene = srgb_to_linear(np.asarray(Image.open(Path(__file__).parent / "photos" / "dark.jpg").reduce(2)) / 255)
    random = np.random.default_rng(0)
    folder.mkdir()
    for number in range(FRAMES):
        linear = scene * 2 ** (1.5 + random.normal(0, 0.3) + random.normal(0, 0.06, 3))
        pixels = (255 * linear_to_srgb(linear.clip(0, 1))).round().astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")


def flicker(folder: str) -> float:
    """The mean change of a pixel from one frame to the next, in levels of 255."""
    film = np.stack([np.asarray(Image.open(f"{folder}/{number}.png"), float) for number in range(FRAMES)])
    return np.abs(np.diff(film, axis=0)).mean()


make_frames(Path("frames"))
batch = [sys.executable, "-m", "photofix", "batch", "frames"]
subprocess.run([*batch, "-o", "frames_one_by_one"], check=True)
subprocess.run([*batch, "-o", "frames_as_sequence", "--sequence"], check=True)
for name in ("frames", "frames_one_by_one", "frames_as_sequence"):
    print(f"{name}: {flicker(name):.2f}")
