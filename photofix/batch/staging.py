"""Results are written into a staging folder, recorded, and only then given their names.

So a kill at any moment leaves no result that the record cannot vouch for, and nothing to sweep but this folder.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photofix.batch.plan import Item, Plan
from photofix.batch.record import Entry, Record, digest_of, result_stamp
from photofix.batch.tasks import Fix
from photofix.batch.walk import STATE_FOLDER
from photofix.errors import PhotofixError
from photofix.settings import Runtime


@dataclass(frozen=True)
class Staged:
    path: Path
    digest: str
    stamp: str
    source_digest: str
    details: dict[str, Any]


@dataclass(frozen=True)
class StagedFix:
    """A `Fix` into the staging folder, on behalf of `target`."""

    fix: Fix
    target: Path

    @property
    def source(self) -> Path:
        return self.fix.source

    def __call__(self, runtime: Runtime) -> Staged:
        source_digest = digest_of(self.source)  # first: a source that changes meanwhile must not pass for done
        path = self.fix.target
        try:
            details = self.fix(runtime)
        except PhotofixError as error:
            raise PhotofixError(error.cause, error.remedy, self.target if error.path == path else error.path) from error
        return Staged(path, digest_of(path), result_stamp(path.stat()), source_digest, details)


@contextmanager
def staging_folder(output: Path) -> Iterator[Path]:
    """An absolute path for this run alone, since a cluster may still be finishing the tasks of a killed one."""
    parent = output.absolute() / STATE_FOLDER / "staging"
    shutil.rmtree(parent, ignore_errors=True)
    try:
        yield parent / os.urandom(8).hex()
    finally:
        shutil.rmtree(parent, ignore_errors=True)


def publish(staged: Staged, item: Item, recipe: str, plan: Plan, record: Record) -> None:
    target = Path(plan.output_of(item.name))
    try:
        replaces = plan.check_replaceable(item)  # again: the plan may be hours old
        entry = Entry(
            root=plan.root,
            source=item.source,
            source_stamp=item.stamp,
            source_digest=staged.source_digest,
            own_name=item.own_name,
            recipe=recipe,
            stamp=staged.stamp,
            digest=staged.digest,
            replaces=replaces,
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        record.store(item.name, entry, staged.details)
        record.commit()
        staged.path.replace(target)
    except OSError as error:
        raise PhotofixError(f"cannot write the file ({error.strerror})", "choose another -o", target) from error
    finally:
        staged.path.unlink(missing_ok=True)
