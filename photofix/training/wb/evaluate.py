"""Angular error of an estimator and of two classical baselines, on scenes as they are and under changed brightness."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from photofix.colour.camera import angle_between
from photofix.training.wb.scenes import Scene

Method = Callable[[Scene], np.ndarray]


@dataclass(frozen=True)
class Errors:
    """In degrees."""

    mean: float
    median: float
    trimean: float
    best_quarter: float
    worst_quarter: float

    @classmethod
    def of(cls, degrees: np.ndarray) -> Errors:
        ordered, quarter = np.sort(degrees), max(len(degrees) // 4, 1)
        low, median, high = np.quantile(ordered, (0.25, 0.5, 0.75))
        trimean = (low + 2 * median + high) / 4
        return cls(*map(float, (ordered.mean(), median, trimean, ordered[:quarter].mean(), ordered[-quarter:].mean())))


@dataclass(frozen=True)
class Row:
    collection: str
    fold: int | None  # None: the whole set
    changed: bool  # whether these are the `brightness_variants`
    method: str
    count: int
    errors: Errors


def grey_world(scene: Scene) -> np.ndarray:
    return scene.linear.mean((0, 1), dtype=np.float64)


def shades_of_grey(scene: Scene) -> np.ndarray:
    """The 6-norm of each channel (Finlayson and Trezzi, 2004)."""
    return (scene.linear**6).mean((0, 1), dtype=np.float64) ** (1 / 6)


def score(network: Method, scenes: list[Scene], brightness: bool = False) -> list[Row]:
    """Rows for each set: its folds, if it has several, and the whole; with `brightness`, the same again, changed."""
    methods = {"network": network, "grey world": grey_world, "shades of grey": shades_of_grey}
    rows = []
    for collection in sorted({scene.collection for scene in scenes}):
        members = [scene for scene in scenes if scene.collection == collection]
        for changed in (False, True) if brightness else (False,):
            shown = [variant for scene in members for variant in brightness_variants(scene)] if changed else members
            truth, folds = [scene.illuminant for scene in shown], np.array([scene.fold for scene in shown])
            degrees = {name: angle_between([*map(method, shown)], truth) for name, method in methods.items()}
            parts: dict[int | None, np.ndarray] = {fold: folds == fold for fold in np.unique(folds[folds > 0]).tolist()}
            if len(set(folds)) > 1 or not parts:
                parts[None] = np.ones(len(shown), bool)
            for fold, inside in parts.items():
                count = int(inside.sum())
                rows += [
                    Row(collection, fold, changed, name, count, Errors.of(degrees[name][inside])) for name in methods
                ]
    return rows


def brightness_variants(scene: Scene) -> list[Scene]:
    """Six pictures with every pixel's chromaticity kept, and so the same illuminant. None is BRE's training curve.

    Three change the tones: flatter (brightness to the power 1/2), harsher (to the power 2), and two stops brighter than
    a normal exposure with the highlights cut. Three change where the light falls: unevenly, by up to two stops either
    way; with hard shadows three stops deep over half the frame; and from one near lamp, by the inverse square.
    """
    random = np.random.default_rng(zlib.crc32(scene.name.encode(errors="replace")))
    height, width = scene.linear.shape[:2]
    uneven, cover = (
        cv2.resize(random.uniform(-2, 2, (4, 4)), (width, height), interpolation=cv2.INTER_CUBIC) for _ in range(2)
    )
    places = np.indices((height, width)).transpose(1, 2, 0) / (height, width)
    lamp = 1 / (np.square(places - random.uniform(size=2)).sum(2) + 0.2**2)
    shadows = np.where(cover > np.median(cover), 1 / 8, 1)

    brightness = np.maximum(scene.linear.mean(2), 1e-6)
    cut = np.minimum(np.quantile(brightness, 0.98) / 4 / brightness, 1)
    gains = (brightness**-0.5, brightness, cut, 2 ** uneven.clip(-2, 2), shadows, lamp)
    pictures = (scene.linear * gain[..., None] for gain in gains)
    return [replace(scene, linear=(linear / max(linear.max(), 1e-9)).astype(np.float32)) for linear in pictures]
