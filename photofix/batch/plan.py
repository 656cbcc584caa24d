"""Decide, before any work, where each result goes and whether it needs making."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from photofix.batch.names import output_name, settle_names
from photofix.batch.outcome import Outcome, Reason, Status
from photofix.batch.record import Entry, Record, digest_of, result_stamp, source_stamp
from photofix.batch.request import Request
from photofix.batch.walk import Tree, file_id
from photofix.errors import PhotofixError


@dataclass(frozen=True, slots=True)
class Item:
    """One photo of a folder."""

    source: str  # below the input folder
    name: str  # of its result, below the output folder
    stamp: str
    own_name: str  # as in `Entry`


class Plan:
    """The photos of a tree, their names in the output folder, and the rules for what may be replaced there."""

    def __init__(self, tree: Tree, request: Request, record: Record) -> None:
        self.folder, self.output = tree.folder, tree.output
        self._record = record
        self._entries = record.entries()
        self.root = _relative(tree.folder, tree.output)
        self.failures = [Outcome.failure(self.input_of(name), error) for name, error in tree.unreadable.items()]
        self._inputs = {file_id(request.series.reference)} if request.series.reference else set()
        self._overwrite, format = request.output.overwrite, request.output.format
        stamps = dict(self._stamp(tree.photos))
        # What the record knows saves opening every file of a finished job.
        known = {(entry.source, entry.source_stamp): entry.own_name for entry in self._entries.values() if not format}
        wishes = {
            source: known.get((source, stamp)) or output_name(source, Path(self.input_of(source)), format)
            for source, stamp in stamps.items()
        }
        names = settle_names(wishes, {name: entry.source for name, entry in self._entries.items()})
        self.items = [
            Item(source, names[source], stamp, "" if format else wishes[source]) for source, stamp in stamps.items()
        ]

    @property
    def has_earlier_results(self) -> bool:
        return bool(self._entries)

    def input_of(self, source: str) -> str:
        return os.path.join(self.folder, source)  # noqa: PTH118 (keeps the user's spelling)

    def output_of(self, name: str) -> str:
        return os.path.join(self.output, name)  # noqa: PTH118

    def outcome_without_work(self, item: Item, recipe: str) -> Outcome | None:
        """A skip or a refusal; None if the result has to be made."""
        input, output = self.input_of(item.source), self.output_of(item.name)
        try:
            reason = self._reason_to_skip(item, recipe)
            if reason is None:
                self.check_replaceable(item)
                return None
        except PhotofixError as error:
            return Outcome.failure(input, error)
        except OSError as error:
            cause = f"cannot read the file ({error.strerror})"
            return Outcome.failure(input, PhotofixError(cause, "check its permissions", error.filename))
        return Outcome(input, output, Status.SKIPPED, reason=reason, details=self._record.details(item.name))

    def check_replaceable(self, item: Item) -> str:
        """Raise unless the item's result may take its name. Returns the digest of our earlier result there, or ""."""
        target = Path(self.output_of(item.name))
        if f"{item.name}/".startswith(f"{self.root}/"):
            raise PhotofixError("the output would land among the inputs", "choose another -o", target)
        if not os.path.lexists(target):
            return ""
        if file_id(target) in self._inputs:
            raise PhotofixError("the output would replace an input", "choose another -o", target)
        entry = self._entries.get(item.name)
        digest = digest_of(target) if entry and target.is_file() else ""
        if entry is None:
            cause = "exists already, and no batch wrote it"
        elif not digest or digest not in (entry.digest, entry.replaces):
            cause = "was edited after it was written"
        elif entry.root != self.root and not self._has_same_source(item, entry):
            cause = "is the result of a photo from another folder"
        else:
            return digest
        if self._overwrite:
            return ""
        raise PhotofixError(cause, "move it away, choose another -o, or pass --overwrite", target)

    def _stamp(self, sources: list[str]) -> Iterator[tuple[str, str]]:
        for source in sources:
            input = self.input_of(source)
            try:
                status = os.stat(input)  # noqa: PTH116
            except OSError as error:
                problem = PhotofixError(f"cannot read the file ({error.strerror})", "check where the link leads")
                self.failures.append(Outcome.failure(input, problem))
            else:
                self._inputs.add((status.st_dev, status.st_ino))
                yield source, source_stamp(status)

    def _reason_to_skip(self, item: Item, recipe: str) -> Reason | None:
        entry = self._entries.get(item.name)
        target = Path(self.output_of(item.name))
        if entry is None or entry.recipe != recipe or not target.is_file() or not self._has_same_source(item, entry):
            return None
        stamp = result_stamp(target.stat())
        digest = entry.digest if stamp == entry.stamp and not self._overwrite else digest_of(target)
        if digest != entry.digest:
            return None if self._overwrite or digest == entry.replaces else Reason.EDITED
        if (item.stamp, stamp, self.root) != (entry.source_stamp, entry.stamp, entry.root):
            # Copied or touched, but the same: note the new stamps, so that the next run need not read the files.
            entry = replace(entry, root=self.root, source_stamp=item.stamp, stamp=stamp)
            self._record.store(item.name, entry, self._record.details(item.name))
        return Reason.UP_TO_DATE

    def _has_same_source(self, item: Item, entry: Entry) -> bool:
        return item.stamp == entry.source_stamp or digest_of(Path(self.input_of(item.source))) == entry.source_digest


def _relative(folder: str, output: str) -> str:
    """Stays the same when both folders move together."""
    resolved = Path(folder).resolve()
    with suppress(ValueError):  # on another drive
        resolved = Path(os.path.relpath(resolved, Path(output).resolve()))
    return resolved.as_posix()
