"""Find the photos below a folder."""

import os
import stat
from collections import Counter, deque
from dataclasses import dataclass, field
from pathlib import Path

from photofix.errors import PhotofixError, UsageError
from photofix.files.atomic import same_file
from photofix.files.formats import Format, is_photo_name

STATE_FOLDER = ".photofix"  # inside every output folder

# Thumbnails and deleted files that operating systems and network drives keep among a user's own.
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "#recycle", "@eaDir", "__MACOSX", "lost+found", "System Volume Information"}

FileId = tuple[int, int]


def file_id(path: str | Path) -> FileId | None:
    """What all names of one file have in common, be they links or differ in letter case. None if there is no file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of 10,000 names costs more than the call)
    except OSError:
        return None
    return status.st_dev, status.st_ino


@dataclass(frozen=True)
class Tree:
    """Both folders are as the user spelt them. Names are relative to `folder`, with `/` between their parts."""

    folder: str
    output: str
    photos: list[str] = field(default_factory=list)
    unreadable: dict[str, PhotofixError] = field(default_factory=dict)  # folders
    earlier_outputs: list[str] = field(default_factory=list)  # folders that another batch wrote
    others: Counter[str] = field(default_factory=Counter)  # visible files that are not photos, by extension


def find_photos(folder: str, output: str | None = None) -> Tree:
    """Follows links, but enters each folder once. Passes over hidden files, `output` and earlier output folders."""
    tree = Tree(folder, _output_folder(folder, output))
    results = Path(tree.output).resolve()
    seen = {file_id(path) for path in (results, *Path(folder).resolve().parents)}
    waiting = deque([""])
    while waiting:
        below = waiting.popleft()
        here = Path(folder, below)
        if below and (file_id(here) in seen or (here.is_symlink() and here.resolve().is_relative_to(results))):
            continue
        seen.add(file_id(here))
        try:
            entries = sorted(os.scandir(here), key=lambda entry: entry.name)
        except OSError as error:
            tree.unreadable[below] = PhotofixError(
                f"cannot list the folder ({error.strerror})", "check its permissions"
            )
            continue
        if below and any(entry.name == STATE_FOLDER for entry in entries):
            tree.earlier_outputs.append(below)
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            kind = _kind(entry)
            if kind == stat.S_IFDIR:
                # Links wait until last, so that a folder is known by its own name rather than by a link's.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(f"{below}{entry.name}/")
            elif kind == stat.S_IFREG and _is_photo(entry):
                tree.photos.append(below + entry.name)
            else:
                tree.others[Path(entry.name).suffix.lower()] += 1
    if not tree.photos and not tree.unreadable:
        raise UsageError("no photos in this folder or below it", "check the path", folder)
    tree.photos.sort()
    return tree


def _output_folder(folder: str, output: str | None) -> str:
    """`output`, or FOLDER_fixed beside `folder`, once both are known to make sense."""
    path = Path(folder)
    if path.is_file():
        raise UsageError("not a folder", "use `photofix enhance` for single photos", folder)
    if not folder or not path.is_dir():
        raise UsageError("no such folder", "check the path", folder)
    if output is None:
        named = path.resolve() if path.name in ("", "..") else path
        if not named.name:
            raise UsageError("nothing can stand beside this folder", "give -o", folder)
        output = f"{named}_fixed"
    if same_file(path, Path(output).resolve()):
        raise UsageError("the results would replace the photos", "give -o another folder", output)
    if not output or Path(output).is_file():
        raise UsageError("not a folder", "give -o a folder", output)
    return output


def _is_photo(entry: os.DirEntry[str]) -> bool:
    """By its extension, since sidecars such as .thm hold pictures too. A file without one goes by its content."""
    if "." in entry.name:
        return is_photo_name(Path(entry.name))
    from photofix.files.identify import identify

    try:
        return identify(Path(entry)) is not Format.RAW  # which also stands for "unknown"
    except PhotofixError:
        return False


def _kind(entry: os.DirEntry[str]) -> int:
    try:
        return stat.S_IFMT(entry.stat().st_mode)
    except OSError:
        return stat.S_IFREG  # a broken link: if it names a photo, reading it will say what is wrong
