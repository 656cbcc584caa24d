"""Gehler-Shi, Cube+ and NUS-8, as they are downloaded and unpacked, at any depth below one folder.

Each reader takes that folder's files by lower-case name. Charts are masked, since they give the answer away.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from photofix.errors import PhotofixError
from photofix.files import read_photo
from photofix.training.wb.scenes import Scene, thumbnail

Files = dict[str, Path]

GEHLER_SHI_LABELS = ("real_illum_568..mat", "real_illum_568.mat")
CUBE_PLUS_LABELS = "cube+_gt.txt"

# Adobe's D65 ColorMatrix of each camera, times 10,000.
_MATRICES = {
    "canon1ds": (4374, 3631, -1743, -7520, 15212, 2472, -2892, 3632, 8161),
    "canon5d": (6347, -479, -972, -8297, 15954, 2480, -1968, 2131, 7649),
    "canon550d": (6941, -1164, -857, -3825, 11597, 2534, -416, 1540, 6039),
    "canon1dsmkiii": (5859, -211, -930, -8255, 16017, 2353, -1732, 1887, 7448),
    "canon600d": (6461, -907, -882, -4300, 12184, 2378, -819, 1944, 5931),
    "fujifilmxm1": (10413, -3996, -993, -3721, 11640, 2361, -733, 1540, 6011),
    "nikond5200": (8322, -3112, -1047, -6367, 14342, 2179, -988, 1638, 6394),
    "nikond40": (6992, -1668, -806, -8138, 15748, 2543, -874, 850, 7897),
    "olympusepl6": (8380, -2630, -639, -2887, 10725, 2496, -627, 1427, 5438),
    "panasonicgx1": (6763, -1919, -863, -3868, 11515, 2684, -1216, 2387, 5879),
    "samsungnx2000": (7557, -2522, -739, -4679, 12949, 1894, -840, 1777, 5311),
    "sonya57": (5991, -1456, -455, -4764, 12135, 2980, -707, 1425, 6701),
}


def read_public_sets(files: Files) -> Iterator[Scene]:
    for name, path in files.items():
        if name in GEHLER_SHI_LABELS:
            yield from _gehler_shi(path, files)
        elif name == CUBE_PLUS_LABELS:
            yield from _cube_plus(path, files)
        elif name.endswith("_gt.mat"):
            yield from _nus(path, files)


def _gehler_shi(labels: Path, files: Files) -> Iterator[Scene]:
    """Labels follow the pictures' sorted names, so every picture must be there."""
    (illuminants,) = _matlab(labels, "real_rgb")
    names = sorted(name for name in files if name.startswith(("8d5u", "img_")) and name.endswith(".png"))
    if len(names) != len(illuminants):
        raise PhotofixError(f"{len(illuminants)} labels, but {len(names)} pictures", "unpack all four archives", labels)
    folds = np.zeros(len(names), int)
    if "folds.mat" in files:
        for fold, members in enumerate(_matlab(files["folds.mat"], "te_split")[0], 1):
            folds[np.asarray(members, int) - 1] = fold
    for name, illuminant, fold in zip(names, illuminants, folds.tolist(), strict=True):
        stem, samples = files[name].stem, read_photo(files[name]).pixels
        chart = _numbers(_find(files, f"{stem}_macbeth.txt", labels), columns=2, rows=5)
        outline = chart[[1, 2, 4, 3]] / chart[0] * samples.shape[1::-1]
        cv2.fillPoly(samples, [outline.round().astype(np.int32)], (0, 0, 0))
        camera, black = ("Canon5D", 129) if name.startswith("img_") else ("Canon1Ds", 0)
        yield Scene("gehler_shi", stem, thumbnail(samples, black, 3692), illuminant, camera, _matrix(camera), fold)


def _cube_plus(labels: Path, files: Files) -> Iterator[Scene]:
    for number, illuminant in enumerate(_numbers(labels, columns=3), 1):
        samples = read_photo(_find(files, f"{number}.png", labels)).pixels
        white = int(samples.max()) - 2
        samples[1050:, 2050:] = 0  # the calibration cube
        linear = thumbnail(samples, 2048, white)
        yield Scene("cube_plus", str(number), linear, illuminant, "Canon550D", _matrix("Canon550D"), number % 3 + 1)


def _nus(labels: Path, files: Files) -> Iterator[Scene]:
    """One camera's pictures. The cameras shot the same scenes in differing order, so the set has no folds here."""
    camera = labels.name[: -len("_gt.mat")]
    keys = ("all_image_names", "groundtruth_illuminants", "CC_coords", "darkness_level", "saturation_level")
    names, illuminants, charts, black, white = _matlab(labels, *keys)
    for name, illuminant, chart in zip(names, illuminants, charts, strict=True):
        stem = Path(str(name).strip()).stem
        samples = read_photo(_find(files, f"{stem}.png", labels)).pixels
        top, bottom, left, right = map(int, chart)
        samples[max(top - 1, 0) : bottom, max(left - 1, 0) : right] = 0  # MATLAB counts from 1
        yield Scene("nus8", stem, thumbnail(samples, float(black), float(white)), illuminant, camera, _matrix(camera))


def _matrix(camera: str) -> np.ndarray | None:
    known = _MATRICES.get(camera.lower())
    return None if known is None else np.reshape(known, (3, 3)) / 10_000


def _find(files: Files, name: str, labels: Path) -> Path:
    if name.lower() not in files:
        raise PhotofixError(f"{name} is missing", "unpack all of the set's archives into one folder", labels)
    return files[name.lower()]


def _matlab(path: Path, *keys: str) -> list[Any]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        contents = loadmat(path, squeeze_me=True)
        return [contents[key] for key in keys]
    except (MatReadError, ValueError, OSError, KeyError, IndexError) as error:
        raise PhotofixError(f"not a MATLAB file with {', '.join(keys)}", "download it again", path) from error


def _numbers(path: Path, columns: int, rows: int | None = None) -> np.ndarray:
    try:
        return np.loadtxt(path, usecols=range(columns), max_rows=rows, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        raise PhotofixError(f"not lines of {columns} numbers", "download it again", path) from error
