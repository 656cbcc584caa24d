"""The work on one photo, as values that can be sent to a worker. The pipeline is imported only where they run."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from photofix.settings import Output, Runtime, Settings, Temperature

if TYPE_CHECKING:
    from photofix.pipeline.balance import Balance

COMPARISON_SIDE = 1600


@dataclass(frozen=True)
class Treatment:
    """What a photo gets: `settings`, or in a time-lapse a `correction` (as JSON) that was made from them."""

    settings: Settings
    correction: str | None = None
    notes: tuple[str, ...] = ()  # for the user


@dataclass(frozen=True)
class Fix:
    """Gives the details of an `Outcome`."""

    source: Path
    target: Path
    treatment: Treatment
    output: Output
    comparison: Path | None = None  # where to write before and after, side by side
    confidence_map: Path | None = None

    def __call__(self, runtime: Runtime) -> dict[str, Any]:
        from photofix.fix import fix_file

        correction = None
        if self.treatment.correction:
            from photofix.pipeline import Correction

            correction = Correction.from_json(self.treatment.correction)
        result = fix_file(self.source, self.target, self.treatment.settings, runtime, self.output, correction)
        if self.comparison:
            Compare(self.source, self.target, self.comparison, self.output)(runtime)
        if self.confidence_map:
            _draw_confidence(self.source, self.confidence_map, runtime, self.output)
        notes = [*self.treatment.notes, *result.notes]
        return describe(result.balance) | {"change": round(result.change, 2), "notes": notes}


@dataclass(frozen=True)
class Inspect:
    """Gives the details of an `Outcome`, from a photo decoded at reduced size."""

    source: Path
    settings: Settings
    output: Output
    confidence_map: Path | None = None

    def __call__(self, runtime: Runtime) -> dict[str, Any]:
        from photofix.fix import decide_file

        balance = decide_file(self.source, self.settings, runtime, self.output).balance
        if self.confidence_map:
            _draw_confidence(self.source, self.confidence_map, runtime, self.output)
        return describe(balance)


@dataclass(frozen=True)
class Survey:
    """Gives a photo's correction as JSON, for a series to pool with the others."""

    source: Path
    settings: Settings
    output: Output

    def __call__(self, runtime: Runtime) -> str:
        from photofix.fix import decide_file

        return decide_file(self.source, self.settings, runtime, self.output).to_json()


@dataclass(frozen=True)
class Compare:
    """Writes `source` and its `result` side by side, each at most `side` pixels long."""

    source: Path
    result: Path
    target: Path
    output: Output
    side: int = COMPARISON_SIDE
    quality: int = 92

    def __call__(self, runtime: Runtime) -> None:
        from photofix.batch.pictures import side_by_side, write_picture

        picture = side_by_side(self.source, self.result, self.side, self.output.max_megapixels)
        write_picture(picture, self.target, quality=self.quality, overwrite=self.output.overwrite)


def describe(balance: Balance) -> dict[str, Any]:
    """A white balance as `--json` prints it. Only a RAW file has a `camera` value."""
    camera = None
    if balance.as_shot and balance.as_shot_temperature:
        degrees = round(balance.degrees_from_as_shot or 0, 2)
        camera = _light(balance.as_shot, balance.as_shot_temperature) | {"angle": degrees}
    return _light(balance.illuminant, balance.temperature) | {
        "swatch": "#" + bytes(balance.swatch).hex(),
        "confidence": None if balance.confidence is None else round(balance.confidence, 3),
        "raw": balance.is_raw,
        "camera": camera,
    }


def _light(rgb: tuple[float, float, float], temperature: Temperature) -> dict[str, Any]:
    return {
        "illuminant": [round(value, 5) for value in rgb],
        "kelvin": round(temperature.kelvin),
        "tint": round(temperature.tint, 1) + 0.0,  # no minus sign on a zero
    }


def _draw_confidence(source: Path, target: Path, runtime: Runtime, output: Output) -> None:
    from photofix.batch.pictures import confidence_picture, write_picture

    write_picture(confidence_picture(source, runtime, output.max_megapixels), target, overwrite=output.overwrite)
