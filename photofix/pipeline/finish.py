"""Render a photo and write it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from photofix.files import write_photo
from photofix.files.formats import Format
from photofix.pipeline import device_jpeg, planes
from photofix.pipeline.balance import Balance
from photofix.pipeline.change import change_of
from photofix.pipeline.correction import Correction
from photofix.pipeline.proxy import Proxy
from photofix.pipeline.render import render
from photofix.settings import Output, Runtime


@dataclass(frozen=True, eq=False)
class Result:
    """What became of one photo."""

    output: Path
    correction: Correction
    change: float  # mean CIE 1976 colour difference from the original: 0 is none, 2 is just visible
    notes: tuple[str, ...] = ()  # for the user: what reading or writing had to change or leave out

    @property
    def balance(self) -> Balance:
        return self.correction.balance


def finish(
    proxy: Proxy, correction: Correction, target: Path, format: Format, runtime: Runtime, output: Output
) -> Result:
    """For the photo of `proxy`. The result may take its memory, so it must not be used afterwards."""
    photo = proxy.photo
    change = change_of(photo, correction)
    write = partial(
        write_photo,
        path=target,
        format=format,
        quality=output.quality,
        strip_metadata=output.strip_metadata,
        overwrite=output.overwrite,
    )
    if short_cut := next((way for way in (planes, device_jpeg) if way.suits(photo, correction, format, runtime)), None):
        with short_cut.rendering(photo, correction, runtime, proxy) as (result, strips):
            notes = write(result, strips=strips)
    else:
        dtype = np.uint8 if photo.sensor is not None and not format.is_deep else None
        notes = write(render(photo, correction, runtime, dtype=dtype, in_place=True, proxy=proxy))
    return Result(target, correction, change, photo.notes + notes)
