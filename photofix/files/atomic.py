"""Write a file whole or not at all, and never over an input."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from photofix.errors import PhotofixError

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
    except (OSError, RuntimeError):  # missing, or a loop of links
        return False


def check_target(target: Path, *, source: Path | None = None, overwrite: bool = False) -> None:
    """Refuse an output that is the input, or that exists and may not be replaced. Cheap: call it before the work."""
    if source is not None and same_file(source, target):
        raise PhotofixError("the output would replace the input", "choose another name", target)
    if os.path.exists(target) and not os.path.isfile(target):  # noqa: PTH110, PTH113 (pathlib's raise on long names)
        raise PhotofixError("the output is a folder or a device", "choose another name", target)
    if not overwrite and os.path.lexists(target):
        raise PhotofixError("the output exists already", "pass --overwrite or choose another name", target)


@contextmanager
def atomic_write(target: Path, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A seekable binary file that takes the name `target` once the block has ended well. Makes missing folders."""
    check_target(target, overwrite=overwrite)
    temporary = target.parent / f".photofix-{os.urandom(8).hex()}.part"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the final name on an empty file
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


def _rename_unless_taken(temporary: Path, target: Path) -> None:
    try:
        os.link(temporary, target)  # unlike a rename, this fails if another process took the name meanwhile
    except OSError:
        check_target(target)
        temporary.replace(target)  # FAT and some network shares have no hard links
