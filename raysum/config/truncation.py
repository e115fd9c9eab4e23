"""A truncation schedule: the short stages that come before training at the model's full lengths."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from raysum.config.base import Settings


class Stage(Settings):
    source: PositiveInt
    target: PositiveInt
    steps: PositiveInt | None = None
    """None: until the loss converges."""


class TruncationConfig(Settings):
    stages: tuple[Stage, ...] = ()

    # Or, for sweeps: `count` stages (the full-length one included), growing by a constant factor from these.
    count: PositiveInt = 1
    source: PositiveInt = 50
    target: PositiveInt = 10
    steps: PositiveInt | None = None

    # Convergence: the mean loss over `window` steps fails `patience` times in a row to fall by this share.
    window: PositiveInt = 100
    patience: PositiveInt = 2
    tolerance: NonNegativeFloat = Field(0.01, lt=1)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.stages and self.count > 1:
            raise ValueError("give stages or count, not both")
        return self

    def early_stages(self, full_source: int, full_target: int) -> tuple[Stage, ...]:
        stages = self.stages or tuple(
            Stage(
                source=round(self.source * (full_source / self.source) ** (index / (self.count - 1))),
                target=round(self.target * (full_target / self.target) ** (index / (self.count - 1))),
                steps=self.steps,
            )
            for index in range(self.count - 1)
        )
        for stage in stages:
            if stage.source > full_source or stage.target > full_target:
                raise ValueError(
                    f"a truncation stage of {stage.source}/{stage.target} is longer than "
                    f"model.source_length/target_length ({full_source}/{full_target})"
                )
        # A list may spell out the last stage, which runs to the end in any case.
        if stages and (stages[-1].source, stages[-1].target) == (full_source, full_target):
            return stages[:-1]
        return stages
