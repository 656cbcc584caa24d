"""Linear pictures with a measured illuminant, and how to set some aside."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from photofix.colour.camera import SRGB_TO_MEAN_CAMERA, to_mean_camera
from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.errors import UsageError

SIDE = 64
# Over twelve cameras, the bluer half of the pictures has this median colour when daylight is (1, 1, 1).
_TYPICAL_DAYLIT_SCENE = np.array([1.1, 1.0, 0.95])


@dataclass(frozen=True, eq=False)
class Scene:
    collection: str
    name: str
    linear: np.ndarray  # (SIDE, SIDE, 3) float32 camera RGB up to 1, black subtracted; 0 where masked
    illuminant: np.ndarray  # (3,) camera RGB
    camera: str = ""
    xyz_to_camera: np.ndarray | None = None  # at D65; see `calibrated`
    fold: int = 0  # 0: in none
    group: str = ""  # shared by pictures of one place

    @property
    def to_mean(self) -> np.ndarray:
        assert self.xyz_to_camera is not None
        return to_mean_camera(self.xyz_to_camera)

    @property
    def place(self) -> tuple[str, str]:
        return self.collection, self.group or self.name


def thumbnail(samples: np.ndarray, black: float = 0, white: float | None = None) -> np.ndarray:
    """A `Scene.linear` from (H, W, 3) sensor counts, squeezed to a square."""
    linear = np.clip(samples.astype(np.float32) - np.float32(black), 0, None if white is None else white - black)
    small = cv2.resize(linear, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return small / max(float(small.max()), 1e-9)


def calibrated(scenes: list[Scene]) -> list[Scene]:
    """Give cameras without a matrix the mean camera's, with a daylight judged from their pictures, not their labels."""
    matrices = {}
    for camera in {scene.camera for scene in scenes if scene.xyz_to_camera is None}:
        colours = np.array([np.sqrt((scene.linear**2).mean((0, 1))) for scene in scenes if scene.camera == camera])
        colours = (colours + 1e-9) / (colours[:, 1:2] + 1e-9)
        warmth = colours[:, 0] / colours[:, 2]
        daylight = np.median(colours[warmth <= np.median(warmth)], axis=0) / _TYPICAL_DAYLIT_SCENE
        matrices[camera] = daylight[:, None] * SRGB_TO_MEAN_CAMERA @ np.linalg.inv(SRGB_TO_XYZ)
    return [replace(s, xyz_to_camera=matrices[s.camera]) if s.xyz_to_camera is None else s for s in scenes]


def split(scenes: list[Scene], parts: Sequence[str]) -> tuple[list[Scene], list[Scene]]:
    """The rest, and the scenes in `parts`: each `SET`, `SET:FOLD`, or `SET/NAME` for that picture's whole group."""
    chosen: set[Scene] = set()
    for part in parts:
        places = {scene.place for scene in scenes if part == f"{scene.collection}/{scene.name}"}
        found = [s for s in scenes if part in (s.collection, f"{s.collection}:{s.fold}") or s.place in places]
        if not found:
            known = ", ".join(sorted({scene.collection for scene in scenes})) or "none"
            raise UsageError(f"no pictures in {part!r}", f"give SET, SET:FOLD or SET/NAME; the sets are {known}")
        chosen.update(found)
    return [scene for scene in scenes if scene not in chosen], [scene for scene in scenes if scene in chosen]


def is_set_aside(group: str) -> bool:
    """True for one group in twenty, always the same ones."""
    return zlib.crc32(group.encode(errors="replace")) % 20 == 0


def draw_weights(scenes: list[Scene]) -> np.ndarray:
    """How often to train on each scene: a large set, or a place shot many times, must not drown the others."""
    repeats = Counter(scene.place for scene in scenes)
    places = Counter(collection for collection, _ in repeats)
    return np.array([repeats[scene.place] ** -0.7 * places[scene.collection] ** -0.7 for scene in scenes])
