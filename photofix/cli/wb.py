"""`photofix wb`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from photofix.batch.loose import Targets, fix_photos, result_names
from photofix.batch.outcome import Outcome, Status
from photofix.batch.request import Request
from photofix.batch.series import Series
from photofix.cli import options
from photofix.cli.console import console, printable
from photofix.cli.groups import with_groups
from photofix.cli.outcomes import print_outcomes, show_outcome
from photofix.cli.progress import show_progress
from photofix.errors import UsageError
from photofix.files.formats import Format
from photofix.settings import Output, Runtime, Settings

EXAMPLES = options.examples(
    "wb indoors.jpg",
    "wb --show-illuminant IMG_0042.CR2",
    "wb --reference grey-card.NEF shoot/*.NEF -o balanced/",
)


@with_groups(settings=options.balance_alone, series=options.series, output=options.writing, runtime=options.computing)
def wb(
    *,
    photos: options.Photos,
    destination: options.Destination = None,
    show_illuminant: Annotated[
        bool, typer.Option("--show-illuminant", description="Print the light; write no photo unless -o is given.")
    ] = False,
    confidence_map: Annotated[
        str | None, typer.Option(metavar="FILE", description="Draw where the network looked, for one photo.")
    ] = None,
    as_json: options.AsJson = False,
    settings: Settings,
    series: Series,
    output: Output,
    runtime: Runtime,
) -> None:
    """Fix the white balance alone, or show the light that photos were taken in."""
    if confidence_map is not None:
        Format.for_output(Path(confidence_map).suffix)
        if len(photos) > 1:
            raise UsageError("--confidence-map draws one photo", f"give one, not {len(photos)}")
    results = {} if show_illuminant and destination is None else result_names(photos, destination, output.format)
    targets = {photo: Targets(results.get(photo), confidence_map=confidence_map) for photo in photos}

    def show(outcome: Outcome) -> None:
        if show_illuminant and not as_json and outcome.status == Status.DONE:
            _show_light(outcome.input, outcome.details)
        show_outcome(outcome)

    outcomes = fix_photos(photos, targets, Request(settings, output, runtime, series), show_progress)
    raise typer.Exit(print_outcomes(outcomes, show, as_json=as_json))


def _show_light(photo: str, details: dict[str, Any]) -> None:
    from rich.text import Text

    lines = [f"  illuminant  {_light(details)}  ({'camera RGB' if details['raw'] else 'linear sRGB'})"]
    if camera := details["camera"]:
        lines.append(f"  camera      {_light(camera)}  ({camera['angle']:.1f} degrees away)")
    if details["confidence"] is not None:
        lines.append(f"  confidence  {details['confidence']:.0%}")
    if not details["raw"] and len(set(details["illuminant"])) == 1:
        lines[-1] += "  (no cast to remove)"
    out = console(stderr=False)
    patch = Text("        ", f"on {details['swatch']}") + " " if out.color_system and not out.no_color else Text()
    swatch = Text("  swatch      ") + patch + details["swatch"]
    out.print(Text(printable(photo), "bold"), swatch, *lines, sep="\n", soft_wrap=True)


def _light(light: dict[str, Any]) -> str:
    """The RGB part can be pasted into --wb."""
    rgb = ",".join(f"{value:.4f}" for value in light["illuminant"])
    return f"{rgb}  {light['kelvin']} K  tint {light['tint']:+.1f}"
