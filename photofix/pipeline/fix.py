"""One photo from file to file. Every command, a batch's workers and the Python API call these."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photofix.backends import Networks
from photofix.backends.opencv_kernels import keep_freed_memory
from photofix.errors import PhotofixError
from photofix.files import read_photo, write_photo
from photofix.files.atomic import check_target
from photofix.files.formats import Format, check_writable, default_output_format, format_by_name
from photofix.files.identify import identify
from photofix.files.photo import Photo
from photofix.files.read import load_codec
from photofix.pipeline import half_colour
from photofix.pipeline.balance import Balance
from photofix.pipeline.change import change_between, sample
from photofix.pipeline.correction import Correction
from photofix.pipeline.decide import decide_on, networks_for
from photofix.pipeline.proxy import PROXY_SIDE, Proxy
from photofix.pipeline.render import render
from photofix.settings import Output, Runtime, Settings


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


def fix_file(
    source: Path,
    target: Path,
    settings: Settings,
    runtime: Runtime,
    output: Output,
    correction: Correction | None = None,
) -> Result:
    """Read, decide (unless `correction` is given), render and write."""
    check_target(target, source=source, overwrite=output.overwrite)
    format = output.format or (
        Format.for_output(target.suffix) if format_by_name(target) else default_output_format(source)
    )
    check_writable(format, target)
    if correction is None:
        photo, correction = _read_and_decide(source, settings, runtime, output)
    else:
        photo = read_photo(source, max_megapixels=output.max_megapixels)

    before = sample(photo)
    dtype = np.uint8 if photo.sensor is not None and not format.is_deep else None
    photo = render(photo, correction, runtime, dtype=dtype, in_place=True, half_colour=half_colour.suits(photo, format))
    change = change_between(before, sample(photo))
    notes = write_photo(
        photo,
        target,
        format=format,
        quality=output.quality,
        strip_metadata=output.strip_metadata,
        overwrite=output.overwrite,
    )
    return Result(target, correction, change, photo.notes + notes)


def decide_file(source: Path, settings: Settings, runtime: Runtime, output: Output) -> Correction:
    """The correction alone, decoding no more of the file than that takes."""
    return _read_and_decide(source, settings, runtime, output, at_least=PROXY_SIDE)[1]


def _read_and_decide(
    source: Path, settings: Settings, runtime: Runtime, output: Output, at_least: int | None = None
) -> tuple[Photo, Correction]:
    """Decoders release the GIL, so the back end and the weights load meanwhile on another core."""
    keep_freed_memory()
    networks, format = Networks(runtime), identify(source)
    load_codec(format)  # imports hold the GIL, so on the reading thread this would have to wait for the back end's
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(
            lambda: Proxy.of(read_photo(source, max_megapixels=output.max_megapixels, at_least=at_least))
        )
        with suppress(PhotofixError):  # deciding raises it again, if it does need that network
            for name in networks_for(settings, format is Format.RAW):
                networks.load(name)
        proxy = reading.result()
    return proxy.photo, decide_on(proxy, settings, networks)
