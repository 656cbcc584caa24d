"""Find the pairs, brackets and good photos under a folder. docs/training.md lists the layouts."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path

from photofix.errors import UsageError
from photofix.files.formats import is_photo_name
from photofix.training.moods import moody_photos


class Kind(IntEnum):
    GOOD = 0  # a photo that needs nothing, to be spoiled
    BRACKET = 1  # exposures of one view, to be fused into their target
    PAIR = 2  # inputs with a reference


class Split(StrEnum):
    TRAIN = "train"
    VALID = "valid"
    TEST = "test"


@dataclass(frozen=True)
class Scene:
    kind: Kind
    split: Split
    inputs: tuple[Path, ...]
    reference: Path | None = None
    has_mood: bool = False  # a good photo that is dark, bright or warm on purpose


@dataclass
class Found:
    scenes: list[Scene] = field(default_factory=list)
    leftovers: list[Path] = field(default_factory=list)  # inputs without a reference, and references without an input


# Sibling folders of inputs and references, in lower case. MSEC is scored against expert C, whom it also trains on.
_PAIRED_FOLDERS = (
    *(("input", name) for name in ("reference", "gt", "target")),
    ("inputs", "references"),
    ("before", "after"),
    ("low", "high"),
    ("valid-input", "valid-gt"),
    ("test-input", "test-gt"),
    ("input_images", "gt_images"),
    ("input_images", "expert_c_testing_set"),
)
_HELD_OUT = {
    **dict.fromkeys(("val", "valid", "validation", "valid-input"), Split.VALID),
    **dict.fromkeys(("test", "testing", "test-input", "eval15"), Split.TEST),
}
_SICE_TEST_LIST = "testing index.txt"


def find_scenes(folders: list[Path], references: Path | None = None) -> Found:
    """Everything under `folders`; with `references`, those folders hold the inputs that it has the answers to."""
    found = Found()
    for folder in folders if references is None else [*folders, references]:
        if not folder.is_dir():
            raise UsageError("not a folder", "give a folder of photos, brackets or pairs", folder)
    if references is not None:
        _pair_by_name([photo for folder in folders for photo in _photos(folder)], references, Split.TRAIN, found)
        return found
    for folder in folders:
        _search(folder, found)
    return found


def _search(root: Path, found: Found) -> None:
    sice_tests, moody = _sice_test_scenes(root), moody_photos(root)
    for parent, names, _ in os.walk(root):
        folder = Path(parent)
        names[:] = sorted(name for name in names if not name.startswith((".", "__MACOSX")))
        children = {name.lower(): folder / name for name in names}
        paired = [(children[a], children[b]) for a, b in _PAIRED_FOLDERS if a in children and b in children]
        for inputs, references in paired:
            _pair_by_name(_photos(inputs), references, _split_of(inputs, root), found)
        if paired:
            names.clear()
        elif "label" in children:
            is_part_one = folder.resolve().name.lower().endswith("part1")
            _read_sice(children.pop("label"), list(children.values()), sice_tests if is_part_one else set(), found)
            names.clear()
        elif folder.resolve().parent.name.lower() == "brackets" and (frames := _photos(folder)):
            found.scenes.append(Scene(Kind.BRACKET, _split_of(folder, root), tuple(frames)))
        else:
            split = _split_of(folder, root)
            found.scenes += [Scene(Kind.GOOD, split, (photo,), has_mood=photo in moody) for photo in _photos(folder)]


def _photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_photo_name(path) and not path.name.startswith("."))


def _split_of(folder: Path, root: Path) -> Split:
    """By the innermost folder, from the one that the user named downwards, whose name says that it is held out."""
    names = (root.resolve().name, *folder.relative_to(root).parts)
    return next((_HELD_OUT[name.lower()] for name in reversed(names) if name.lower() in _HELD_OUT), Split.TRAIN)


def _by_stem(folder: Path) -> dict[str, Path]:
    photos: dict[str, Path] = {}
    for path in _photos(folder):
        if (twin := photos.setdefault(path.stem.casefold(), path)) != path:
            raise UsageError(f"{twin.name} and {path.name} are references of one name", "keep one of them", folder)
    return photos


def _pair_by_name(inputs: list[Path], references: Path, split: Split, found: Found) -> None:
    """NAME, or failing that NAME_anything, goes with the reference NAME, whatever the extensions and letter case."""
    by_stem = _by_stem(references)
    matched = defaultdict(list)
    for path in inputs:
        stem = path.stem.casefold()
        if reference := by_stem.get(stem) or by_stem.get(stem.rpartition("_")[0]):
            matched[reference].append(path)
        else:
            found.leftovers.append(path)
    found.scenes += [Scene(Kind.PAIR, split, tuple(paths), reference) for reference, paths in matched.items()]
    found.leftovers += [reference for reference in by_stem.values() if reference not in matched]


def _sice_test_scenes(root: Path) -> set[str]:
    """The numbers in SICE's list of test scenes, which are in Part 1 although the list comes with Part 2."""
    parts = [root, *root.resolve().parent.glob("*[Pp]art2")]
    lists = [path for part in parts for path in part.rglob(_SICE_TEST_LIST)]
    return {number for path in lists for number in re.findall(r"\b\d+\b", path.read_text(errors="replace"))}


def _read_sice(labels: Path, scenes: list[Path], tests: set[str], found: Found) -> None:
    by_stem = _by_stem(labels)
    for scene in scenes:
        frames = _photos(scene)
        if frames and (label := by_stem.pop(scene.name.casefold(), None)):
            split = Split.TEST if scene.name in tests else Split.TRAIN
            found.scenes.append(Scene(Kind.PAIR, split, tuple(frames), label))
        else:
            found.leftovers += frames
    found.leftovers += by_stem.values()
