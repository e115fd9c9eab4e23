"""Which values each trial gets."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, cast

import optuna

from raysum.config.sweep import Range, SweepConfig
from raysum.sweeps.trials import Trial

# Until this many trials have a score, Optuna draws at random.
_RANDOM_START = 4


def trial_count(settings: SweepConfig) -> int:
    if settings.search != "grid":
        return settings.trials or 0
    size = math.prod(len(cast(list[Any], values)) for values in settings.space.values())
    return min(size, settings.trials or size)


def suggest(settings: SweepConfig, seed: int, number: int, earlier: Sequence[Trial]) -> dict[str, Any]:
    """The result depends on the arguments alone, so there is no search state to store or restore."""
    space = settings.space
    if settings.search == "grid":
        points = itertools.product(*(cast(list[Any], values) for values in space.values()))
        return dict(zip(space, next(itertools.islice(points, number, None)), strict=True))

    distributions = {key: _distribution(values) for key, values in space.items()}
    own_seed = (seed * 100_003 + number) % 2**32
    if settings.search == "random":
        sampler = optuna.samplers.RandomSampler(own_seed)
    else:
        sampler = optuna.samplers.TPESampler(seed=own_seed, n_startup_trials=_RANDOM_START)
    # Optuna would announce each new study on the terminal.
    usual = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(usual)
    for trial in earlier:
        if trial.is_done:
            params = {k: v.index(trial.values[k]) if isinstance(v, list) else trial.values[k] for k, v in space.items()}
            score = trial.validation["score"]
            study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=score))
    drawn = study.ask(distributions).params
    return {key: values[drawn[key]] if isinstance(values, list) else drawn[key] for key, values in space.items()}


def _distribution(values: list[Any] | Range) -> Any:
    if isinstance(values, list):
        # Optuna draws an index, because it takes only plain values and ours may be whole blocks of the config.
        return optuna.distributions.CategoricalDistribution(list(range(len(values))))
    if isinstance(values.low, int) and isinstance(values.high, int):
        return optuna.distributions.IntDistribution(values.low, values.high, log=values.log)
    return optuna.distributions.FloatDistribution(values.low, values.high, log=values.log)
