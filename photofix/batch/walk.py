"""Find the photos below a folder."""

import os
import stat
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from photofix.errors import PhotofixError
from photofix.files.formats import is_photo_name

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


@dataclass
class Findings:
    """Names are relative to the folder that was walked, with `/` between their parts."""

    photos: list[str] = field(default_factory=list)
    unreadable: dict[str, PhotofixError] = field(default_factory=dict)


def find_photos(folder: Path, *, output: Path) -> Findings:
    """Follows links, but enters each folder once. Passes over hidden files, `output` and earlier output folders."""
    found = Findings()
    seen = {file_id(output)}
    waiting = deque([""])
    while waiting:
        below = waiting.popleft()
        identity = file_id(folder / below)
        if below and identity in seen:
            continue
        seen.add(identity)
        try:
            entries = sorted(os.scandir(folder / below), key=lambda entry: entry.name)
        except OSError as error:
            found.unreadable[below] = PhotofixError(
                f"cannot list the folder ({error.strerror})", "check its permissions", folder / below
            )
            continue
        if below and any(entry.name == STATE_FOLDER for entry in entries):
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            kind = _kind(entry)
            if kind == stat.S_IFDIR:
                # Links wait until last, so that a folder is known by its own name rather than by a link's.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(f"{below}{entry.name}/")
            elif kind == stat.S_IFREG and is_photo_name(Path(entry.name)):
                found.photos.append(below + entry.name)
    found.photos.sort()
    return found


def _kind(entry: os.DirEntry[str]) -> int:
    try:
        return stat.S_IFMT(entry.stat().st_mode)
    except OSError:
        return stat.S_IFREG  # a broken link: if it names a photo, reading it will say what is wrong
