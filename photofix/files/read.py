"""Read any supported file as a Photo."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from photofix.errors import CUT_SHORT, PhotofixError
from photofix.files.canvas import Allocator
from photofix.files.codecs.common import Request, Stored
from photofix.files.formats import DEFAULT_MAX_MEGAPIXELS, Format
from photofix.files.identify import identify
from photofix.files.photo import Photo

# How libjpeg, libheif, libavif and LibRaw say that a file was cut short.
_SIGNS_OF_TRUNCATION = ("premature end", "end of file", "truncated", "input/output error", "unpack_from requires")


def read_photo(path: Path, *, max_megapixels: float = DEFAULT_MAX_MEGAPIXELS, at_least: int | None = None) -> Photo:
    """With `at_least`, JPEG and RAW may be decoded at a reduced size whose short side is at least that many pixels."""
    format = identify(path)
    return as_photo(read_stored(path, format, max_megapixels, at_least), path, format)


def read_stored(
    path: Path, format: Format, max_megapixels: float, at_least: int | None, canvas: Allocator | None = None
) -> Stored:
    """The first half of `read_photo`, which needs nothing but the codec."""
    codec = load_codec(format)
    with _blaming(path, format), path.open("rb") as file:
        return codec.read(file, Request(path, max_megapixels, at_least, canvas))


def as_photo(stored: Stored, path: Path, format: Format) -> Photo:
    """The second half."""
    from photofix.files.interpret import interpret  # with OpenCV, which decoding need not wait for

    with _blaming(path, format):
        return interpret(stored, path, format)


@contextmanager
def _blaming(path: Path, format: Format) -> Iterator[None]:
    try:
        yield
    except PhotofixError, ImportError:
        raise
    except MemoryError as error:
        raise PhotofixError("there is not enough memory to read the picture", "close other programs", path) from error
    except Exception as error:  # each library has its own errors, and damaged data brings out the undocumented ones
        detail = describe(error)
        if any(sign in detail.lower() for sign in _SIGNS_OF_TRUNCATION):
            detail = CUT_SHORT
        cause = f"the {format.name} file is {'truncated' if detail == CUT_SHORT else 'damaged'} ({detail})"
        raise PhotofixError(cause, "copy it again from its source", path) from error


def load_codec(format: Format) -> ModuleType:
    """The module that reads `format`. Each is imported only when it is needed."""
    name = "raw.decode" if format is Format.RAW else f"codecs.{format.name.lower()}"
    return import_module(f"photofix.files.{name}")


def describe(error: Exception) -> str:
    """A library's own words, on one line."""
    text = error.args[0].decode() if error.args and isinstance(error.args[0], bytes) else str(error)
    return " ".join(text.split())[:160] or type(error).__name__
