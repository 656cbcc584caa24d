"""Pictures beside a table of their illuminants: a folder of files, or one `.npz` of thumbnails."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image

from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.errors import PhotofixError
from photofix.files import read_photo
from photofix.files.depth import to_float
from photofix.files.formats import is_photo_name
from photofix.training.wb.label_table import Label
from photofix.training.wb.scenes import SIDE, Scene, thumbnail


def read_labelled_set(table: Path, labels: list[Label], black_level: int) -> Iterator[Scene]:
    """`black_level` is subtracted from linear pictures that are not RAW files."""
    matrices = _camera_matrices(table.with_name("cameras.json"))
    packed = table.with_suffix(".npz")
    collection = table.stem if packed.exists() else table.resolve().parent.name
    pictures: Iterator[tuple[np.ndarray, np.ndarray | None]]
    if packed.exists():
        pictures = ((linear, None) for linear in _unpack(packed, len(labels)))
    else:
        pictures = (_read_picture(path, black_level) for path in _locate(table, labels))
    for label, (linear, own_matrix) in zip(labels, pictures, strict=True):
        matrix = matrices.get(label.camera) if own_matrix is None else own_matrix
        camera = label.camera or collection
        yield Scene(collection, label.name, linear, label.illuminant, camera, matrix, label.fold, label.group)


def _locate(table: Path, labels: list[Label]) -> list[Path]:
    """A row may give a path or a bare name, in any case, with or without the extension."""
    found = defaultdict(set)
    for path in filter(is_photo_name, table.parent.rglob("*")):
        below = path.relative_to(table.parent)
        for form in (below, below.with_suffix(""), path.name, path.stem):
            found[_spelling(str(form))].add(path)
    paths: list[Path] = []
    for label in labels:
        matches = found[_spelling(label.name)]
        if len(matches) != 1:
            cause = f"line {label.line}: {len(matches) or 'no'} pictures are called {label.name!r}"
            raise PhotofixError(cause, "give each picture's path from this table's folder", table)
        paths.extend(matches)
    return paths


def _spelling(name: str) -> str:
    """Spreadsheets drop the leading zeros of a name that is a number."""
    return PureWindowsPath(name).as_posix().casefold().lstrip("0")


def _read_picture(path: Path, black_level: int) -> tuple[np.ndarray, np.ndarray | None]:
    """A RAW file brings its matrix. So does a finished photo, whose label is then in linear sRGB."""
    photo = read_photo(path, at_least=4 * SIDE)
    if photo.is_grey:
        raise PhotofixError("a grey picture shows no illuminant", "take it out of the table", path)
    if photo.sensor is not None:
        return thumbnail(photo.pixels), photo.sensor.xyz_to_camera
    if photo.pixels.dtype != np.uint8 and photo.space.icc is None:
        return thumbnail(photo.pixels, black_level), None
    return thumbnail(photo.space.decode(to_float(photo.pixels)) @ photo.space.to_srgb.T), np.linalg.inv(SRGB_TO_XYZ)


def _unpack(path: Path, count: int) -> np.ndarray:
    """(count, SIDE, SIDE, 3) from `mosaic`, an image file of square-root-encoded tiles, with `scale` and `mask`."""
    try:
        with np.load(path) as packed:
            mosaic = np.asarray(Image.open(io.BytesIO(packed["mosaic"].tobytes())).convert("RGB"))
            scale, mask = packed["scale"], packed["mask"]
        tiles = mosaic.reshape(-1, SIDE, mosaic.shape[1] // SIDE, SIDE, 3).swapaxes(1, 2).reshape(-1, SIDE, SIDE, 3)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise PhotofixError("damaged thumbnails", "download them again", path) from error
    if len(scale) != count:
        raise PhotofixError(f"{len(scale)} thumbnails, but {count} rows", "keep one row for each, in order", path)
    linear = (np.arange(256, dtype=np.float32) ** 2 / 255**2)[tiles[:count]]
    linear *= scale[:, None, None]
    linear[mask] = 0
    return linear


def _camera_matrices(path: Path) -> dict[str, np.ndarray]:
    if not path.exists():
        return {}
    try:
        matrices = {name: camera["xyz_to_camera"] for name, camera in json.loads(path.read_bytes()).items()}
        return {name: np.array(known["D65"], float).reshape(3, 3) for name, known in matrices.items() if known}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        remedy = 'write {"CAMERA": {"xyz_to_camera": {"D65": three rows of three}}}'
        raise PhotofixError("not a list of camera matrices", remedy, path) from error
