"""Which trials a sweep has, and in what order they are run."""

import itertools
import math
from typing import Any, cast

from raysum.config.sweep import SweepConfig
from raysum.sweeps.trials import Sweep, Trial


def trial_count(settings: SweepConfig) -> int:
    if settings.search != "grid":
        return settings.trials or 0
    size = math.prod(len(cast(list[Any], values)) for values in settings.space.values())
    return min(size, settings.trials or size)


def planned_trials(sweep: Sweep) -> list[Trial]:
    """First those that are done, then those whose values are known, then those that a searcher must fill in."""
    space, count = sweep.settings.space, trial_count(sweep.settings)
    trials = {number: Trial(number, {}) for number in range(count)}
    if sweep.settings.search == "grid":
        # Stored grids are numbered in this order, which is not Tune's, and `sweep.trials` may cut a grid short.
        for trial, point in zip(trials.values(), itertools.product(*space.values()), strict=False):
            trial.values = dict(zip(space, point, strict=True))
    trials |= {trial.number: trial for trial in sweep.trials() if trial.is_done or trial.number < count}
    return sorted(trials.values(), key=lambda trial: (not trial.is_done, not trial.values, trial.number))
