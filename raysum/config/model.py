"""What the `model` block of every kind of model has in common."""

from typing import ClassVar, NamedTuple

from raysum.config.base import Settings


class Limits(NamedTuple):
    """The longest source and target, in the model's tokens."""

    source: int
    target: int


class ModelConfig(Settings):
    task: str
    """The name of the model's entry point in `raysum.tasks`."""

    use_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that may be changed without training again."""
    summarizes: ClassVar[bool] = True

    @property
    def full_lengths(self) -> Limits | None:
        """The lengths that a truncation schedule grows to. None if the model reads whole papers."""
        return None
