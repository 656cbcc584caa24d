"""What every recipe says: how long and how fast to learn. Imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pace:
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
