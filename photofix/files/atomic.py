"""Write a file whole or not at all, and never over an input."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from photofix.errors import PhotofixError

_TEMPORARY = ".photofix-{}.part"
_ABANDONED_SECONDS = 24 * 3600
_REMEDIES = {
    errno.ENOSPC: "free some space or write to another disk",
    errno.EDQUOT: "free some space or write to another disk",
    errno.EFBIG: "write to another disk or choose a smaller format",
    errno.ENAMETOOLONG: "choose a shorter name",
}


def same_file(first: Path, second: Path) -> bool:
    """Whether both names lead to one existing file, be it by a link or by letter case.

    Resolving first matters for "new/../photo.jpg", which leads nowhere until the folder has been made.
    """
    try:
        return first.resolve().samefile(second.resolve())
    except OSError:  # missing, or a loop of links
        return False


def check_target(target: Path, *, source: Path | None = None, overwrite: bool = False) -> None:
    """Refuse an output that is the input, or that exists and may not be replaced. Cheap: call it before the work."""
    if source is not None and same_file(source, target):
        raise PhotofixError("the output would replace the input", "choose another name", target)
    if target.exists() and not target.is_file():
        raise PhotofixError("the output is a folder or a device", "choose another name", target)
    if not overwrite and os.path.lexists(target):
        raise PhotofixError("the output exists already", "pass --overwrite or choose another name", target)


@contextmanager
def atomic_write(target: Path, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A seekable binary file that takes the name `target` once the block has ended well. Makes missing folders."""
    check_target(target, overwrite=overwrite)
    temporary = target.parent / _TEMPORARY.format(os.urandom(8).hex())
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _unnamed(target.parent) or _named(temporary) as file:
            yield file
            _sync(file)
            if not temporary.exists():
                _give_name(file, temporary)
        if overwrite:
            temporary.replace(target)
        else:
            _rename_unless_taken(temporary, target)
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "choose a folder that you may write to")
        raise PhotofixError(f"cannot write the file ({error.strerror or error})", remedy, target) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _unnamed(folder: Path) -> BinaryIO | None:
    """A file that vanishes with the process, however that ends. Only Linux has them, and not on every file system."""
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    except AttributeError, OSError:
        return None


def _give_name(file: BinaryIO, path: Path) -> None:
    try:
        # As open(2) describes. Only with a directory, which an absolute path ignores, does Python follow the link.
        os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    except OSError:  # a sandbox without /proc, or without links
        file.seek(0)
        with _named(path) as copy:
            shutil.copyfileobj(file, copy)
            _sync(copy)


def _named(path: Path) -> BinaryIO:
    _sweep(path.parent)
    return path.open("x+b")


@cache  # once a process, as a folder may be large
def _sweep(folder: Path) -> None:
    """Remove the temporary files of processes that were killed."""
    for path in folder.glob(_TEMPORARY.format("[0-9a-f]" * 16)):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                path.unlink()


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())  # or a power cut could leave the final name on an empty file


def _rename_unless_taken(temporary: Path, target: Path) -> None:
    try:
        os.link(temporary, target)  # unlike a rename, this fails if another process took the name meanwhile
    except OSError:
        check_target(target)
        temporary.replace(target)  # FAT and some network shares have no hard links
