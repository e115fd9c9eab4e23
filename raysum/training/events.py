"""What the loop tells whoever launched it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from raysum.storage.location import Location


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
class Rehearsed:
    """What `train --check` found."""

    parameters: int
    precision: str
    epochs: float
    largest_batch_tokens: int
    peak_bytes: int
    """On the worker that needed most."""
    gpu_bytes: int | None
    step_seconds: float
    total_seconds: float


@dataclass(frozen=True)
class Outcome:
    status: Literal["finished", "stopped", "failed"]
    step: int
    cause: str = ""
    rehearsed: Rehearsed | None = None


class Stopped(Exception):
    """A run ended early on request, with a checkpoint."""

    def __init__(self, reason: str, step: int) -> None:
        super().__init__(reason, step)
        self.reason = reason
        self.step = step


Event = Notice | Progress | Validated

Report = Callable[[Event], bool]
"""Called on the first rank only. It returns True to ask for a checkpoint and a stop."""


@dataclass(frozen=True)
class Hooks:
    """What a launcher may want of the loop besides its events."""

    saved: Callable[[Location, dict[str, float]], None] = lambda checkpoint, metrics: None
    """Called on every rank, with a new checkpoint and the latest value of each metric."""
    asked_to_stop: Callable[[], bool] = lambda: False
    """Called on the first rank about once a second, so that a stop needn't wait for the next event."""


@dataclass(frozen=True)
class WorkersLost(Notice):
    """The workers have failed, and new ones are to be started."""


Post = Event | Outcome | str
"""A string is an entry of a worker's log."""


class Mailbox:
    """Workers on other nodes can't reach the driver's terminal or its SQLite file, but they can reach this actor."""

    def __init__(self) -> None:
        self._posts: list[Post] = []
        self._stop = self._have_workers = self._has_outcome = False

    def post(self, *posts: Post) -> bool:
        """Returns whether the driver wants the workers to stop."""
        self._posts += posts
        self._have_workers = not any(isinstance(post, WorkersLost) for post in posts)
        self._has_outcome |= any(isinstance(post, Outcome) for post in posts)
        return self._stop

    def collect(self, stop: bool) -> tuple[list[Post], bool]:
        """The new posts, and whether workers are running."""
        self._stop = stop
        posts, self._posts = self._posts, []
        return posts, self._have_workers

    def has_outcome(self) -> bool:
        return self._has_outcome
