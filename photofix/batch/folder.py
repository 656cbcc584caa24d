"""`photofix batch`: a tree of photos into a tree of results, doing only what an earlier run has not done."""

import hashlib
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path

from photofix.backends.devices import for_batch
from photofix.batch.crew import Crew, Progress, no_progress
from photofix.batch.outcome import Outcome, Reason, Status
from photofix.batch.plan import Item, Plan
from photofix.batch.pool import weights_fingerprint
from photofix.batch.record import Record, open_record
from photofix.batch.report import write_report
from photofix.batch.request import Request
from photofix.batch.series import Series, reference_balance, treatments
from photofix.batch.staging import StagedFix, publish, staging_folder
from photofix.batch.tasks import Fix, Survey, Treatment
from photofix.batch.walk import Tree
from photofix.errors import PhotofixError
from photofix.settings import Runtime, Settings


def fix_folder(
    tree: Tree, request: Request, *, dry_run: bool = False, report: bool = False, progress: Progress = no_progress
) -> Generator[Outcome]:
    """One outcome for each photo of `walk.find_photos`, as they come. Close the generator to stop the job cleanly."""
    crew = Crew(request.runtime, request.capacity, request.output.format, progress, is_batch=True)
    with open_record(Path(tree.output), dry_run=dry_run) as record:
        job = _Job(Plan(tree, request, record), record, request, crew)
        if dry_run:
            yield from job.outcomes(staging=None)
            return
        with staging_folder(Path(tree.output)) as staging:
            reported = []
            with closing(job.outcomes(staging)) as outcomes:  # ends the workers before their folder is swept
                for outcome in outcomes:
                    if report:
                        reported.append(outcome)
                    yield outcome
            if report:
                write_report(reported, tree, request.output, crew, staging)


@dataclass(frozen=True)
class _Job:
    plan: Plan
    record: Record
    request: Request
    crew: Crew

    def outcomes(self, staging: Path | None) -> Generator[Outcome]:
        """Without a `staging` folder, a dry run."""
        plan, request = self.plan, self.request
        yield from plan.failures
        reference = reference_balance(request.series, request.settings, request.output, self.crew)
        sources = [item.source for item in plan.items]
        # A dry run needs a series' values only to tell whether earlier results still hold.
        series = request.series if staging or plan.has_earlier_results else Series()
        treatment_of = treatments(sources, series, request.settings, reference, self._survey, plan.folder)
        to_do = []
        for item in plan.items:
            recipe = self._recipe(treatment_of[item.source])
            if outcome := plan.outcome_without_work(item, recipe):
                yield outcome
            elif staging is None:
                yield Outcome(
                    plan.input_of(item.source), plan.output_of(item.name), Status.SKIPPED, None, Reason.DRY_RUN
                )
            else:
                to_do.append(item)
        if staging and to_do:
            yield from self._fix(to_do, treatment_of, staging)

    def _fix(self, items: list[Item], treatment_of: dict[str, Treatment], staging: Path) -> Iterator[Outcome]:
        plan = self.plan
        scratch = replace(self.request.output, overwrite=True)  # a cluster may run a task twice

        def task(number: int, item: Item) -> StagedFix:
            source, target = Path(plan.input_of(item.source)), Path(plan.output_of(item.name))
            fix = Fix(source.absolute(), staging / f"{number}{target.suffix}", treatment_of[item.source], scratch)
            return StagedFix(fix, target)

        tasks = ((item, task(number, item)) for number, item in enumerate(items))
        with replace(self.crew, runtime=self._runtime_for_fixing()).run("Fixing", tasks, len(items)) as results:
            for item, staged in results:
                input = plan.input_of(item.source)
                try:
                    if isinstance(staged, PhotofixError):
                        raise staged
                    recipe = self._recipe(treatment_of[item.source])
                    publish(staged, item, recipe, plan, self.record)
                except PhotofixError as error:
                    yield Outcome.failure(input, error)
                else:
                    yield Outcome(input, plan.output_of(item.name), Status.DONE, details=staged.details)

    def _survey(self, label: str, photos: dict[str, Settings]) -> Iterator[tuple[str, str]]:
        """A `series.Surveyor` that remembers, so that a resumed job need not look at every photo again."""
        to_do = []
        for item in (item for item in self.plan.items if item.source in photos):
            key = f"{item.stamp} {self._recipe(Treatment(photos[item.source]))}"
            if known := self.record.survey(label, item.source, key):
                yield item.source, known
            else:
                to_do.append((item.source, key))
        tasks = (
            ((source, key), Survey(Path(self.plan.input_of(source)).absolute(), photos[source], self.request.output))
            for source, key in to_do
        )
        with self.crew.run(label, tasks, len(to_do)) as results:
            for (source, key), survey in results:
                if not isinstance(survey, PhotofixError):  # fixing the photo will report it
                    self.record.store_survey(label, source, key, survey)
                    self.record.commit()
                    yield source, survey

    def _runtime_for_fixing(self) -> Runtime:
        """Chosen by the size of the whole job, so that a resumed run computes where the first one did."""
        runtime = self.request.runtime
        return runtime if self.request.capacity.scheduler else for_batch(runtime, len(self.plan.items))

    def _recipe(self, treatment: Treatment) -> str:
        return _digest(self._common_recipe, treatment)

    @cached_property
    def _common_recipe(self) -> str:
        output, weights = self.request.output, weights_fingerprint(self.request.runtime)
        return f"{version('photofix')} {weights} {output.quality} {output.strip_metadata}"


@lru_cache(maxsize=4)
def _digest(common: str, treatment: Treatment) -> str:
    return hashlib.sha256(f"{common} {treatment!r}".encode()).hexdigest()[:16]
