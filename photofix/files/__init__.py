"""Photos in and out of files. `read_photo` and `write_photo` load on first use, so `files.formats` stays light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from photofix.files.read import read_photo
    from photofix.files.write import write_photo

__all__ = ["read_photo", "write_photo"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{name.removesuffix('_photo')}"), name)
