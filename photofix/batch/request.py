"""Everything that a command asks for, apart from which photos and where to."""

from dataclasses import dataclass, field

from photofix.batch.pool import Capacity
from photofix.batch.series import Series
from photofix.settings import Output, Runtime, Settings


@dataclass(frozen=True)
class Request:
    settings: Settings = field(default_factory=Settings)
    output: Output = field(default_factory=Output)
    runtime: Runtime = field(default_factory=Runtime)
    series: Series = field(default_factory=Series)
    capacity: Capacity = field(default_factory=Capacity)

    def __post_init__(self) -> None:
        self.series.check(self.settings)
