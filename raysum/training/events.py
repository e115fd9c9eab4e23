"""What the loop tells whoever launched it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Progress:
    step: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class Validated:
    step: int
    metrics: dict[str, float]
    samples: list[dict[str, str]]
    at_full_length: bool
    """False during the early stages of a truncation schedule."""
    is_best: bool
    budget_used: float
    """The share of `max_steps` or of `max_minutes`, whichever is further along."""


@dataclass(frozen=True)
class Outcome:
    status: Literal["finished", "stopped", "failed"]
    step: int
    cause: str = ""


class Stopped(Exception):
    """A run ended early on request, with a checkpoint."""

    def __init__(self, reason: str, step: int) -> None:
        super().__init__(reason, step)
        self.reason = reason
        self.step = step


Event = Notice | Progress | Validated

Report = Callable[[Event], bool]
"""Called on the first rank only. It returns True to ask for a checkpoint and a stop."""
