"""`photofix enhance` and `photofix wb`: photos named one by one, with no record kept."""

import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from photofix.batch.crew import Crew, Progress, no_progress
from photofix.batch.dispatch import Task
from photofix.batch.names import output_name, settle_names
from photofix.batch.outcome import Outcome, Reason, Status
from photofix.batch.request import Request
from photofix.batch.series import reference_balance, treatments
from photofix.batch.tasks import Fix, Inspect, Survey, Treatment
from photofix.batch.walk import FileId, file_id
from photofix.errors import PhotofixError, UsageError
from photofix.files.atomic import check_target
from photofix.files.formats import Format
from photofix.settings import Settings

TAG = "_fixed"


@dataclass(frozen=True)
class Targets:
    """The files to write for one photo."""

    result: str | None = None
    comparison: str | None = None
    confidence_map: str | None = None


def result_names(photos: Sequence[str], destination: str | None, format: Format | None) -> dict[str, str]:
    """Each photo's output: NAME_fixed.EXT beside it, NAME.EXT in a folder, or the one file that `destination` names."""
    if destination is None:
        return settle_names({photo: output_name(str(Path(photo)), Path(photo), format, TAG) for photo in photos})
    if destination in ("", "-"):
        raise UsageError("results go to files, not to stdout", "give -o a file or a folder")
    path = Path(destination)
    if destination.endswith(("/", os.sep)) or path.is_dir() or path.suffix in ("", "."):
        names = {photo: output_name(Path(photo).name, Path(photo), format) for photo in photos}
        return settle_names({photo: str(path / name) for photo, name in names.items()})
    if len(photos) > 1:
        raise UsageError(f"one file cannot hold {len(photos)} photos", "give -o a folder, ending in /", destination)
    if Format.for_output(path.suffix) != (format or Format.for_output(path.suffix)):
        raise UsageError(f"the name does not suit --format {format}", "change one of them", destination)
    return {photos[0]: destination}


def comparison_name(result: str) -> str:
    return str(Path(result).with_name(f"{Path(result).stem.removesuffix(TAG)}_compare.jpg"))


def fix_photos(
    photos: Sequence[str], targets: dict[str, Targets], request: Request, progress: Progress = no_progress
) -> Generator[Outcome]:
    """One outcome for each of `photos`, in their order. A photo without a result to write is only inspected."""
    outcomes = _refusals(photos, targets, request)
    to_do = {index: photo for index, photo in enumerate(photos) if index not in outcomes}
    crew = Crew(request.runtime, request.capacity, request.output.format, progress)

    def survey(label: str, chosen: dict[str, Settings]) -> Iterator[tuple[str, str]]:
        surveys = [(photo, Survey(Path(photo), settings, request.output)) for photo, settings in chosen.items()]
        with crew.run(label, surveys, len(surveys)) as results:
            yield from ((photo, result) for photo, result in results if not isinstance(result, PhotofixError))

    reference = reference_balance(request.series, request.settings, request.output, crew)
    treatment_of = treatments(list(dict.fromkeys(photos)), request.series, request.settings, reference, survey)
    tasks = [(index, _task(photo, targets[photo], treatment_of[photo], request)) for index, photo in to_do.items()]
    with crew.run("Working", tasks, len(tasks)) as results:
        for index in range(len(photos)):
            while index not in outcomes:
                finished, result = next(results)
                photo = photos[finished]
                if isinstance(result, PhotofixError):
                    outcomes[finished] = Outcome.failure(photo, result)
                else:
                    outcomes[finished] = Outcome(photo, targets[photo].result, Status.DONE, details=result)
            yield outcomes.pop(index)


def _task(photo: str, targets: Targets, treatment: Treatment, request: Request) -> Task:
    map_path = Path(targets.confidence_map) if targets.confidence_map else None
    if targets.result is None:
        return Inspect(Path(photo), replace(treatment.settings, exposure=False), request.output, map_path)
    comparison = Path(targets.comparison) if targets.comparison else None
    return Fix(Path(photo), Path(targets.result), treatment, request.output, comparison, map_path)


def _refusals(photos: Sequence[str], targets: dict[str, Targets], request: Request) -> dict[int, Outcome]:
    """The outcomes that are known before any work, by position."""
    inputs = {file_id(path) for path in (*photos, request.series.reference) if path} - {None}
    outcomes, seen, taken = {}, set(), set[str]()
    for index, photo in enumerate(photos):
        if photo in seen:
            outcomes[index] = Outcome(photo, targets[photo].result, Status.SKIPPED, reason=Reason.REPEATED)
            continue
        seen.add(photo)
        try:
            if os.path.isdir(photo):  # noqa: PTH112 (to pathlib an empty name is the current folder)
                raise PhotofixError("this is a folder", "use `photofix batch`")
            for target in filter(None, vars(targets[photo]).values()):
                _claim(Path(target), inputs, taken, overwrite=request.output.overwrite)
        except PhotofixError as error:
            outcomes[index] = Outcome.failure(photo, error)
    return outcomes


def _claim(target: Path, inputs: set[FileId | None], taken: set[str], *, overwrite: bool) -> None:
    real = os.path.realpath(target)  # also sees through `new/..`, which leads nowhere until `new` has been made
    if file_id(real) in inputs:
        raise PhotofixError("the output would replace an input", "choose another -o", target)
    if real.casefold() in taken:
        raise PhotofixError("another output of this command has this name", "choose another", target)
    check_target(target, overwrite=overwrite)
    taken.add(real.casefold())
