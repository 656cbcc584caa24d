"""What the commands do, for Python programs. Nothing here prints or exits; failures raise `PhotofixError`.

Each function imports what only it needs, so that a script which fixes one file starts as soon as the command does.
"""

from __future__ import annotations  # or `inspect.signature` would fail on the types that are imported late

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_limits

from photofix.backends import Networks
from photofix.batch.loose import result_names
from photofix.batch.outcome import Outcome
from photofix.batch.request import Request
from photofix.batch.walk import find_photos
from photofix.files.photo import Photo
from photofix.fix import decide_file, fix_file
from photofix.settings import Output, Runtime, Settings

if TYPE_CHECKING:
    from PIL import Image

    from photofix.pipeline import Correction, Result
    from photofix.pipeline.balance import Balance

PathLike = str | os.PathLike[str]

_SETTINGS, _RUNTIME, _OUTPUT = Settings(), Runtime(), Output()

# The tiles already fill the cores, and BLAS threads that spin beside them make a render several times as slow.
_one_blas_thread = partial(threadpool_limits, limits=1, user_api="blas")


def enhance_file(
    source: PathLike,
    target: PathLike | None = None,
    *,
    settings: Settings = _SETTINGS,
    runtime: Runtime = _RUNTIME,
    output: Output = _OUTPUT,
    correction: Correction | None = None,
) -> Result:
    """`photofix enhance`. `target` is a file or a folder; by default NAME_fixed.EXT beside the source.

    A `correction` from an earlier `Result` is applied as it is, in place of `settings`.
    """
    [name] = result_names([os.fspath(source)], None if target is None else os.fspath(target), output.format).values()
    with _one_blas_thread():
        return fix_file(Path(source), Path(name), settings, runtime, output, correction)


def enhance_folder(
    folder: PathLike,
    target: PathLike | None = None,
    *,
    settings: Settings = _SETTINGS,
    runtime: Runtime = _RUNTIME,
    output: Output = _OUTPUT,
) -> list[Outcome]:
    """`photofix batch`, with an outcome for each photo. A photo that fails raises nothing: see its `error`."""
    from photofix.batch.folder import fix_folder

    tree = find_photos(os.fspath(folder), None if target is None else os.fspath(target))
    return list(fix_folder(tree, Request(settings, output, runtime)))


def enhance_image(image: Image.Image, *, settings: Settings = _SETTINGS, runtime: Runtime = _RUNTIME) -> Image.Image:
    """A corrected copy, upright, with the profile, EXIF and XMP in its `info`. Palette and CMYK images become RGB."""
    from photofix.in_memory import image_of_photo, photo_of_image

    return image_of_photo(_enhanced(photo_of_image(image), settings, runtime))


def enhance_array(pixels: np.ndarray, *, settings: Settings = _SETTINGS, runtime: Runtime = _RUNTIME) -> np.ndarray:
    """A corrected copy, of the same shape and type.

    `pixels` is sRGB: (H, W) or (H, W, C), as grey, grey and alpha, RGB or RGBA; uint8, uint16, or floats 0..1.
    """
    from photofix.in_memory import array_of_photo, photo_of_array

    result = _enhanced(photo_of_array(pixels), settings, runtime)
    return array_of_photo(result).reshape(pixels.shape).astype(pixels.dtype, copy=False)


def estimate_illuminant(picture: PathLike | Image.Image | np.ndarray, *, runtime: Runtime = _RUNTIME) -> Balance:
    """`photofix wb --show-illuminant`."""
    settings = Settings(exposure=False)
    if isinstance(picture, str | os.PathLike):
        return decide_file(Path(picture), settings, runtime, _OUTPUT).balance
    from photofix.in_memory import photo_of_array, photo_of_image
    from photofix.pipeline import decide

    photo = photo_of_array(picture) if isinstance(picture, np.ndarray) else photo_of_image(picture)
    return decide(photo, settings, Networks(runtime)).balance


def _enhanced(photo: Photo, settings: Settings, runtime: Runtime) -> Photo:
    from photofix.pipeline import decide, render

    with _one_blas_thread():
        return render(photo, decide(photo, settings, Networks(runtime)), runtime, in_place=True)
