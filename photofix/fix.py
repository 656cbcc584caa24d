"""One photo from file to file. Every command, a batch's workers and the Python API call these.

Imports take about as long as decoding a large photo, and hold the GIL. So each step that does not hold it is started
on a thread as soon as its own imports are done, which is why most of them come late here.
"""

import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from photofix.files.atomic import check_target
from photofix.files.canvas import Allocator, canvas_for
from photofix.files.formats import Format, check_writable, default_output_format, format_by_name
from photofix.files.identify import identify
from photofix.settings import Backend, Device, Output, Runtime, Settings, WhiteBalanceMode
from photofix.weights_folder import EXPOSURE_NETWORK, RAW_NETWORK, RENDERED_NETWORK

if TYPE_CHECKING:
    from photofix.pipeline import Correction, Result
    from photofix.pipeline.proxy import Proxy

# Seconds for the reading thread to reach its decoder. Importing ONNX Runtime would hold it up for five times as long.
_HEAD_START = 0.005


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
        proxy, correction = _read_and_decide(source, settings, runtime, output)
    else:
        from photofix.files import read_photo
        from photofix.pipeline.proxy import Proxy

        proxy = Proxy.of(read_photo(source, max_megapixels=output.max_megapixels))
    from photofix.pipeline.finish import finish

    return finish(proxy, correction, target, format, runtime, output)


def decide_file(source: Path, settings: Settings, runtime: Runtime, output: Output) -> Correction:
    """The correction alone, decoding no more of the file than that takes."""
    from photofix.pipeline.proxy import PROXY_SIDE

    return _read_and_decide(source, settings, runtime, output, at_least=PROXY_SIDE)[1]


def _read_and_decide(
    source: Path, settings: Settings, runtime: Runtime, output: Output, at_least: int | None = None
) -> tuple[Proxy, Correction]:
    format, is_first = identify(source), "numpy" not in sys.modules
    with ThreadPoolExecutor(2) as pool:
        is_whole_jpeg = format is Format.JPEG and at_least is None
        canvas = _canvas(source, runtime, pool if is_first else None) if is_whole_jpeg else None
        from photofix.backends import Networks
        from photofix.backends.memory import keep_freed_memory
        from photofix.files.read import as_photo, load_codec, read_stored

        def in_background(call: Callable[..., Any], *arguments: object) -> Future:
            def run() -> object:
                keep_freed_memory()  # each thread has its own heap
                return call(*arguments)

            return pool.submit(run)

        keep_freed_memory()
        networks = Networks(runtime)
        load_codec(format)  # on the reading thread this would have to take turns with the imports below
        reading = in_background(read_stored, source, format, output.max_megapixels, at_least, canvas)
        if is_first:
            wait([reading], timeout=_HEAD_START)
        if networks.runtime.backend == Backend.ONNX and (names := _networks_for(settings, format)):
            networks.import_backend()
            for name in names:
                in_background(networks.load, name)  # if this fails, deciding will say why
        from photofix.pipeline.decide import decide_on
        from photofix.pipeline.proxy import Proxy

        proxy = Proxy.of(as_photo(reading.result(), source, format))
        return proxy, decide_on(proxy, settings, networks)


def _canvas(source: Path, runtime: Runtime, idle: Executor | None) -> Allocator | None:
    """Memory that CUDA reads in place, or that an `idle` thread makes ready meanwhile."""
    if runtime.device == Device.CUDA:
        return partial(_pinned, runtime)
    if idle is None:
        return None
    made = idle.submit(canvas_for, source)
    return lambda _: made.result()


def _pinned(runtime: Runtime, size: int) -> memoryview | None:
    from photofix.backends.devices import rendering_device

    if rendering_device(runtime) != Device.CUDA:
        return None
    from photofix.backends.torch_device import pinned

    return pinned(size)


def _networks_for(settings: Settings, format: Format) -> list[str]:
    """Those that deciding will run."""
    balance = RAW_NETWORK if format is Format.RAW else RENDERED_NETWORK
    needed = {balance: settings.wb == WhiteBalanceMode.AUTO, EXPOSURE_NETWORK: settings.exposure and settings.strength}
    return [name for name, is_needed in needed.items() if is_needed]
