"""The options that `enhance`, `batch` and `wb` share. Each function is a group: see `groups.with_groups`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from photofix.batch.series import Series
from photofix.files.formats import DEFAULT_MAX_MEGAPIXELS, OUTPUT_FORMATS, Format
from photofix.settings import MAX_STRENGTH, Backend, Device, Output, Runtime, Settings, WhiteBalanceMode, parse_wb

CORRECTION, SERIES, WRITING, COMPUTING = "Correction", "Series", "Writing", "Computing"


def option(panel: str, name: str, metavar: str | None, description: str, choices: tuple[str, ...] = ()) -> Any:
    """An option in one panel of the help. `choices` are offered by shell completion; others may be valid too."""
    complete = (lambda: list(map(str, choices))) if choices else None
    return typer.Option(
        name,
        metavar=metavar,
        description=description,
        rich_help_panel=panel,
        show_default=False,
        autocompletion=complete,
    )


# Paths stay text, so that --json can give them back as they were spelt.
Photos = Annotated[
    list[str], typer.Argument(metavar="PHOTO...", description="JPEG, PNG, TIFF, WebP, AVIF, HEIC or RAW.")
]
Destination = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE|DIR", description="Default: NAME_fixed.EXT beside the photo."),
]
AsJson = Annotated[bool, typer.Option("--json", description="Print one JSON object a line, for each input.")]

_WB_HELP = "auto (default), camera, off, R,G,B or 5200K."
_Wb = Annotated[str, option(CORRECTION, "--wb", "LIGHT", _WB_HELP, tuple(WhiteBalanceMode))]
_STRENGTH_HELP = f"0 changes nothing, 1 is the default, {MAX_STRENGTH:g} the most."
_Strength = Annotated[float, option(CORRECTION, "--strength", "X", _STRENGTH_HELP)]


def correction(
    wb: _Wb = "auto",
    no_exposure: Annotated[bool, option(CORRECTION, "--no-exposure", None, "Leave the exposure alone.")] = False,
    strength: _Strength = 1.0,
) -> Settings:
    return Settings(parse_wb(wb), not no_exposure, strength)


def balance_alone(
    wb: _Wb = "auto",
    no_exposure: Annotated[bool, typer.Option("--no-exposure", hidden=True)] = True,  # so one list serves all commands
    strength: _Strength = 1.0,
) -> Settings:
    return correction(wb, no_exposure=True, strength=strength)


def series(
    same_wb: Annotated[bool, option(SERIES, "--same-wb", None, "Give all photos their median white balance.")] = False,
    reference: Annotated[
        Path | None, option(SERIES, "--reference", "PHOTO", "Give them this photo's white balance instead.")
    ] = None,
    sequence: Annotated[bool, option(SERIES, "--sequence", None, "Take the flicker out of a time-lapse.")] = False,
) -> Series:
    return Series(same_wb, reference, sequence)


def writing(
    format: Annotated[
        str | None,
        option(
            WRITING,
            "--format",
            "NAME",
            f"{', '.join(OUTPUT_FORMATS)}. Default: as the input; RAW gives jpg.",
            OUTPUT_FORMATS,
        ),
    ] = None,
    quality: Annotated[
        int | None, option(WRITING, "--quality", "N", "1 to 100. Default: no lower than the input's.")
    ] = None,
    strip_metadata: Annotated[bool, option(WRITING, "--strip-metadata", None, "Keep only the colour profile.")] = False,
    overwrite: Annotated[
        bool, option(WRITING, "--overwrite", None, "Replace existing outputs; never an input.")
    ] = False,
    max_megapixels: Annotated[
        float, option(WRITING, "--max-megapixels", "N", f"Refuse larger photos. Default: {DEFAULT_MAX_MEGAPIXELS}.")
    ] = DEFAULT_MAX_MEGAPIXELS,
) -> Output:
    chosen = None if format is None else Format.for_output(format)
    return Output(chosen, quality, strip_metadata, overwrite, max_megapixels)


_Device = Annotated[Device, option(COMPUTING, "--device", "NAME", "auto (default), cpu, cuda or mps.")]
_Backend = Annotated[Backend, option(COMPUTING, "--backend", "NAME", "auto (default), onnx or torch.")]
_Weights = Annotated[Path | None, option(COMPUTING, "--weights", "DIR", "A folder written by `photofix train`.")]
_Tile = Annotated[
    int | None, option(COMPUTING, "--tile", "PIXELS", "Side of a rendered tile; changes memory use only.")
]


def networks(device: _Device = Device.AUTO, backend: _Backend = Backend.AUTO, weights: _Weights = None) -> Runtime:
    return Runtime(device, backend, weights)


def computing(
    device: _Device = Device.AUTO, backend: _Backend = Backend.AUTO, weights: _Weights = None, tile: _Tile = None
) -> Runtime:
    return Runtime(device, backend, weights, tile)


def examples(*commands: str) -> str:
    """A command's epilog."""
    return "Examples:\n\n" + "\n".join(f"  photofix {command}" for command in commands)
