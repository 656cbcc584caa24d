"""Make examples/photos from freely licensed photographs, spoiling each on purpose. Needs scikit-image."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from photofix.colour.curves import linear_to_srgb, srgb_to_linear

# Each photograph with the gains that spoil it, in linear light.
SAMPLES = {
    "dark": (data.astronaut, (0.09, 0.09, 0.09)),
    "bright": (data.chelsea, (2.6, 2.6, 2.6)),
    "cast": (data.astronaut, (1.1, 0.72, 0.33)),
    "dark-and-blue": (data.coffee, (0.1, 0.17, 0.34)),
}


def main(folder: Path) -> None:
    for name, (photograph, gains) in SAMPLES.items():
        linear = srgb_to_linear(photograph() / 255) * gains
        pixels = (255 * linear_to_srgb(linear.clip(0, 1))).round().astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{name}.jpg", quality=95, subsampling=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "photos")
