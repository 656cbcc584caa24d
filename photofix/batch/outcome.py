"""What became of one input."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from photofix.errors import PhotofixError


class Status(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


class Reason(StrEnum):
    """Why an input was skipped."""

    UP_TO_DATE = "up to date"
    EDITED = "edited since"
    REPEATED = "given twice"
    DRY_RUN = "dry run"


@dataclass(frozen=True, slots=True)
class Outcome:
    input: str  # as the user spelt it
    output: str | None
    status: Status
    error: str | None = None
    reason: Reason | None = None
    details: dict[str, Any] = field(default_factory=dict)  # fit for JSON: see `tasks.describe`

    @classmethod
    def failure(cls, input: str, error: PhotofixError) -> Outcome:
        """The message always names the input, even when another file is at fault."""
        if error.path is not None and Path(error.path).absolute() == Path(input).absolute():
            error = PhotofixError(error.cause, error.remedy)
        return cls(input, None, Status.FAILED, f"{input}: {error}")
