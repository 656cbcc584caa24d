"""Fit `photofix.colour.casts.CAST_MODEL`: given a photo's cast, the curves and matrix that best remove it.

python benchmarks/fit_cast_model.py FOLDER_OF_GOOD_PHOTOS...
"""

import sys
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import least_squares

from photofix.colour.camera import MEAN_CAMERA_TO_SRGB
from photofix.colour.casts import CAST_MODEL, bend, rendered_transform
from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.training.wb.data import read_data
from photofix.training.wb.simulate import Cameras, Primaries, to_linear, wrong_gains

PAIRS, PIXELS = 1000, 32
# Some of each pair's pixels are bright greys, in which channels clip one by one. Pink there is seen at once.
GREYS, GREY_WEIGHTS = 6, (0.5, 2, 1)  # for L, a and b
RESTRAINT = 400.0  # against large coefficients, whose steep curves would raise noise and fringe highlights


def simulated_pairs(folders: list[Path]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(PAIRS, PIXELS, 3) linear sRGB with a cast and without, and the (PAIRS, 3) illuminants."""
    photos = np.array([photo.srgb.reshape(-1, 3) for photo in read_data(folders, good_photos=True).photos])
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    srgb = photos[random.integers(len(photos), size=(PAIRS, 1)), random.integers(photos.shape[1], size=(PAIRS, PIXELS))]
    linear = to_linear(torch.from_numpy(srgb).mT[..., None] / 255)
    cameras, gains = Cameras(linear, Primaries()), wrong_gains(linear)
    sensor = cameras.unrender(linear)
    sensor[:, :, :GREYS] = 2 ** torch.empty(PAIRS, 1, GREYS, 1).uniform_(-2.5, 0.5)
    wrong, right = (cameras.render(data)[..., 0].mT.numpy() for data in (sensor * gains, sensor))
    illuminants = cameras.illuminant(gains).numpy() @ MEAN_CAMERA_TO_SRGB.T
    return wrong, right, np.maximum(illuminants, 0.01 * illuminants.max(axis=1, keepdims=True))


def lab(linear: np.ndarray) -> np.ndarray:
    """Nearly CIELAB: an offset stands in for its straight part."""
    x, y, z = np.moveaxis(np.cbrt(linear.clip(0, 1) @ (SRGB_TO_XYZ.T / SRGB_TO_XYZ.sum(axis=1)) + 0.005), -1, 0)
    return np.stack([116 * y, 500 * (x - y), 200 * (y - z)], -1)


def main(folders: list[Path]) -> None:
    wrong, right, illuminants = simulated_pairs(folders)
    wanted = lab(right)

    def differences(model: np.ndarray) -> np.ndarray:
        undo = rendered_transform(illuminants, np.eye(3), model.reshape(5, 10))
        return lab(bend(bend(wrong, undo.gains_before[:, None]) @ undo.matrix.mT, undo.gains_after[:, None])) - wanted

    def residuals(model: np.ndarray) -> np.ndarray:
        weighted = differences(model)
        weighted[:, :GREYS] *= GREY_WEIGHTS
        return np.concatenate([weighted.ravel(), RESTRAINT * model])

    model = least_squares(residuals, np.zeros(50), loss="soft_l1", f_scale=8, max_nfev=25).x
    errors = (lab(wrong) - wanted, differences(CAST_MODEL), differences(np.zeros(50)), differences(model))
    for name, error in zip(("as rendered", "the shipped table", "bent gains alone", "fitted"), errors, strict=True):
        print(f"{name}: mean dE76 {np.linalg.norm(error[:, GREYS:], axis=-1).mean():.2f}", end=", ")
        print(f"chroma of bright greys {np.linalg.norm(error[:, :GREYS, 1:], axis=-1).mean():.2f}")
    print(np.array2string(model.reshape(5, 10), precision=3, suppress_small=True, separator=", ", max_line_width=120))


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
