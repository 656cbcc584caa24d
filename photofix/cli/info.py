"""`photofix info`."""

import json
import platform
from typing import Annotated

import typer

from photofix.cli import options
from photofix.cli.console import printable
from photofix.cli.groups import with_groups
from photofix.files.formats import OUTPUT_FORMATS, can_write
from photofix.settings import Runtime

EXAMPLES = options.examples("info", "info --device cuda")


@with_groups(runtime=options.networks)
def info(
    *, as_json: Annotated[bool, typer.Option("--json", description="Print one JSON object.")] = False, runtime: Runtime
) -> None:
    """Show the back ends, the device really in use, and the weights."""
    from importlib.metadata import version

    from photofix.backends import Networks
    from photofix.backends.devices import encodes_jpeg

    found = Networks(runtime).describe()
    facts = {
        "photofix": version("photofix"),
        "python": platform.python_version(),
        **found.installed,
        "backend": found.backend,
        "device": f"{found.device} ({found.device_name})",
        "JPEG encoder": "nvJPEG" if encodes_jpeg(runtime) else "libjpeg-turbo",
        "writes": ", ".join(format for format in OUTPUT_FORMATS if can_write(format)),
        **{f"{name} weights": str(path) for name, path in found.weights.items()},
        "fingerprint": found.fingerprint,
    }
    if as_json:
        typer.echo(json.dumps(facts))
        return
    for name, value in facts.items():
        typer.echo(printable(f"{name:{max(map(len, facts))}}  {value or 'not installed'}"))
