"""`photofix enhance`."""

from typing import Annotated

import typer

from photofix.batch.loose import Targets, comparison_name, fix_photos, result_names
from photofix.batch.outcome import Outcome, Status
from photofix.batch.request import Request
from photofix.batch.series import Series
from photofix.cli import options
from photofix.cli.console import say
from photofix.cli.groups import with_groups
from photofix.cli.outcomes import print_outcomes, show_outcome
from photofix.cli.progress import show_progress
from photofix.settings import Output, Runtime, Settings

EXAMPLES = options.examples(
    "enhance dark.jpg --compare",
    "enhance IMG_0042.CR2 -o print.tiff",
    "enhance *.heic -o fixed/ --format jpg --strength 0.7",
)


@with_groups(settings=options.correction, series=options.series, output=options.writing, runtime=options.computing)
def enhance(
    *,
    photos: options.Photos,
    destination: options.Destination = None,
    compare: Annotated[
        bool, typer.Option("--compare", description="Also write NAME_compare.jpg: before and after.")
    ] = False,
    as_json: options.AsJson = False,
    settings: Settings,
    series: Series,
    output: Output,
    runtime: Runtime,
) -> None:
    """Fix the white balance and exposure of photos."""
    targets = {
        photo: Targets(result, comparison_name(result) if compare else None)
        for photo, result in result_names(photos, destination, output.format).items()
    }

    def show(outcome: Outcome) -> None:
        show_outcome(outcome)
        if compare and outcome.status == Status.DONE:
            say(f"before and after: {targets[outcome.input].comparison}")

    outcomes = fix_photos(photos, targets, Request(settings, output, runtime, series), show_progress)
    raise typer.Exit(print_outcomes(outcomes, show, as_json=as_json))
