"""The `sweep` block, which turns a training config into a search."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, StrictInt, field_validator, model_validator

from raysum.config.base import Settings

# Trials are ranked against each other, so they share their data and how they are scored.
_FIXED_KEYS = ("corpus", "output", "cache", "validation", "tracking", "sweep")


class Range(Settings):
    """Whole numbers if both ends are."""

    low: StrictInt | float
    high: StrictInt | float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 for log")
        return self


class AshaConfig(Settings):
    grace: float = Field(0.25, gt=0, lt=1)
    """The share of its budget that a trial has used when it is first judged."""
    reduction: float = Field(2, gt=1)


class SweepConfig(Settings):
    space: dict[str, Annotated[list[Any], Field(min_length=1)] | Range] = Field(min_length=1)
    search: Literal["grid", "random", "optuna"] = "grid"
    trials: PositiveInt | None = None
    asha: AshaConfig | None = None
    concurrency: PositiveInt | None = None

    @field_validator("space", mode="before")
    @classmethod
    def _dotted(cls, space: Any) -> Any:
        return _dotted_space(space) if isinstance(space, Mapping) else space

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, values in self.space.items():
            if key.split(".")[0] in _FIXED_KEYS:
                raise ValueError(f"{key} can't be searched: all trials share it")
            if self.search == "grid" and isinstance(values, Range):
                raise ValueError(f"a grid needs a list of values for {key}; a range needs search random or optuna")
        if self.search != "grid" and self.trials is None:
            raise ValueError(f"search={self.search} needs a number of trials")
        return self


class SweepBlock(Settings):
    sweep: SweepConfig


def _dotted_space(space: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """An override such as `sweep.space.model.alpha=[0, 1]` arrives nested. `null` takes a key out."""
    flat: dict[str, Any] = {}
    for key, value in space.items():
        nested = isinstance(value, Mapping) and not value.keys() & {"low", "high"}
        flat |= _dotted_space(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat if prefix else {key: value for key, value in flat.items() if value is not None}
