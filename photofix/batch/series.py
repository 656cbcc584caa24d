"""Photos that should look alike: one white balance for a set, and a time-lapse without flicker."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from photofix.batch.crew import Crew
from photofix.batch.tasks import Survey, Treatment
from photofix.errors import PhotofixError, UsageError
from photofix.files.formats import Format, format_by_name
from photofix.settings import Illuminant, Output, Settings, Temperature, WhiteBalanceMode

if TYPE_CHECKING:
    from photofix.pipeline.balance import Balance

# A label, and photos with their settings -> their corrections as JSON, in any order, less the unreadable ones.
Surveyor = Callable[[str, dict[str, Settings]], Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Series:
    same_wb: bool = False
    reference: Path | None = None  # the photo whose white balance the set gets; None: the set's median
    sequence: bool = False

    def check(self, settings: Settings) -> None:
        if (self.same_wb or self.reference) and settings.wb not in (WhiteBalanceMode.AUTO, WhiteBalanceMode.CAMERA):
            option = "--reference" if self.reference else "--same-wb"
            raise UsageError(f"{option} chooses the white balance", "leave --wb out, or give auto or camera")


def treatments(
    photos: Sequence[str],
    series: Series,
    settings: Settings,
    reference: Balance | None,
    survey: Surveyor,
    folder: str = "",
) -> dict[str, Treatment]:
    """What each of the `photos` below `folder` gets. Outside a series that is `settings`, and none is looked at."""
    chosen = dict.fromkeys(photos, Treatment(settings))
    if reference:
        chosen |= _copied_balance(photos, folder, settings, reference, survey)
    elif series.same_wb:
        chosen |= _shared_balance(photos, Treatment(settings), survey)
    if series.sequence:
        surveys = survey("Measuring flicker", {photo: treatment.settings for photo, treatment in chosen.items()})
        chosen |= {photo: replace(chosen[photo], correction=steady) for photo, steady in _steadied(dict(surveys))}
    return chosen


def reference_balance(series: Series, settings: Settings, output: Output, crew: Crew) -> Balance | None:
    if series.reference is None:
        return None
    task = Survey(series.reference.absolute(), _balance_alone(settings), output)
    with crew.run("Reading the reference", [(None, task)], 1) as results:
        [(_, result)] = results
    if isinstance(result, PhotofixError):
        raise result
    return _balance_in(result)


def _copied_balance(
    photos: Sequence[str], folder: str, settings: Settings, reference: Balance, survey: Surveyor
) -> dict[str, Treatment]:
    """A RAW file holds the scene's light and a rendered one only the cast that the camera left: neither fits both."""
    kind = "a RAW file" if reference.is_raw else "a rendered photo"
    unfit = [photo for photo in photos if _is_raw(Path(folder, photo)) == (not reference.is_raw)]
    if len(unfit) == len(photos):
        raise UsageError(f"the reference is {kind}, and no photo is", "give one of the same kind as the photos")
    copied = dict.fromkeys(photos, Treatment(replace(settings, wb=_median_light([reference]))))
    apart = Treatment(settings, notes=(f"the reference is {kind}, so this has the median balance of its own kind",))
    return copied | dict.fromkeys(unfit, apart) | _shared_balance(unfit, apart, survey)


def _shared_balance(photos: Sequence[str], base: Treatment, survey: Surveyor) -> dict[str, Treatment]:
    """RAW files share one light, and rendered photos another."""
    surveys = survey("Measuring the light", dict.fromkeys(photos, _balance_alone(base.settings)))
    balances = {photo: _balance_in(correction) for photo, correction in surveys}
    shared: dict[str, Treatment] = {}
    for is_raw in (True, False):
        if kind := {photo: balance for photo, balance in balances.items() if balance.is_raw == is_raw}:
            settings = replace(base.settings, wb=_median_light(list(kind.values())))
            shared |= dict.fromkeys(kind, replace(base, settings=settings))
    return shared


def _is_raw(path: Path) -> bool | None:
    """None for a file that cannot be read."""
    from photofix.files.identify import identify

    try:
        return identify(path) is Format.RAW
    except PhotofixError:
        return None


def _median_light(balances: list[Balance]) -> Illuminant | Temperature:
    """In terms that mean the same to every camera: a temperature for RAW files, else linear sRGB."""
    from statistics import median  # slow to import, and a single photo never needs it

    voters = [balance for balance in balances if balance.confidence is not None] or balances  # grey photos abstain
    if voters[0].is_raw:
        lights = [balance.temperature for balance in voters]
        return Temperature(median(light.kelvin for light in lights), median(light.tint for light in lights))
    colours = [balance.illuminant for balance in voters]
    return Illuminant((median(r / g for r, g, _ in colours), 1.0, median(b / g for _, g, b in colours)))


def _steadied(surveys: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The photos of one folder and format are one time-lapse, in the order of their names."""
    from photofix.pipeline import Correction, steady

    films = defaultdict(list)
    for photo in sorted(surveys, key=_natural_order):
        films[Path(photo).parent, format_by_name(Path(photo))].append(photo)
    for frames in films.values():
        corrections = steady([Correction.from_json(surveys.pop(frame)) for frame in frames])
        yield from zip(frames, map(Correction.to_json, corrections), strict=True)


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """frame9 comes before frame10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))], name


def _balance_alone(settings: Settings) -> Settings:
    return Settings(settings.wb, exposure=False)


def _balance_in(correction: str) -> Balance:
    from photofix.pipeline import Correction

    return Correction.from_json(correction).balance
