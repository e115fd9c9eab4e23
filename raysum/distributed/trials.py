"""A sweep's trials on Ray Tune. Each is an ordinary training run, driven from the sweep's own node."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray
from optuna.samplers import TPESampler
from ray import tune
from ray.tune.logger import JsonLoggerCallback
from ray.tune.search import BasicVariantGenerator, ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch

from raysum.config.sweep import Range
from raysum.distributed.tune_private import Admission, GentleAsha
from raysum.environment import apply_environment, variables
from raysum.interrupts import deferred_interrupt
from raysum.logs import gather_libraries
from raysum.sweeps.search import planned_trials
from raysum.sweeps.trials import TUNE_FOLDER, Sweep, Trial
from raysum.tracking.store import tracking_uri

_SETTINGS = {"TUNE_DISABLE_SIGINT_HANDLER": "1", "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "RAY_AIR_NEW_OUTPUT": "0"}
# Until this many trials have a score, Optuna draws at random.
_RANDOM_START = 4

RunTrial = Callable[[str, Callable[[dict[str, Any]], None], Callable[[], str | None]], None]
"""Takes a trial's title, a function that reports a result to Tune, and one that says whether and why to stop."""
OnResult = Callable[[str, dict[str, Any]], None]
OnEnd = Callable[[str, bool], None]


def _plain(value: Any) -> Any:
    """A value may be a whole block of the config, which the searchers can take only as text."""
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value


def _domain(values: list[Any] | Range, search: str) -> Any:
    if isinstance(values, list):
        return (tune.grid_search if search == "grid" else tune.choice)([_plain(value) for value in values])
    if isinstance(values.low, int) and isinstance(values.high, int):
        return (tune.lograndint if values.log else tune.randint)(values.low, values.high + 1)
    return (tune.loguniform if values.log else tune.uniform)(values.low, values.high)


def _searcher(sweep: Sweep, trials: list[Trial]) -> Any:
    known = [{key: _plain(value) for key, value in trial.values.items()} for trial in trials if trial.values]
    # With the seed that it began with, a resumed sweep would draw its first values again.
    seed = (sweep.base.seed * 100_003 + len(known)) % 2**32
    if sweep.settings.search != "optuna":
        return BasicVariantGenerator(points_to_evaluate=known, random_state=seed)
    sampler = TPESampler(seed=seed, n_startup_trials=_RANDOM_START)
    return ConcurrencyLimiter(OptunaSearch(points_to_evaluate=known, sampler=sampler), max_concurrent=1)


def _enrol(sweep: Sweep, trial: Trial, config: dict[str, Any]) -> str:
    """Store the values that Tune gave a trial. Returns the name by which Tune knows it."""
    for key, values in sweep.settings.space.items():
        choices = {} if isinstance(values, Range) else {_plain(value): value for value in values}
        trial.values.setdefault(key, choices.get(config[key], config[key]))
    if not trial.is_done:
        sweep.save(trial)
    return trial.title


def _trainable(run: RunTrial, name: str, requests: Path) -> Any:
    working_folder = Path.cwd()

    def run_trial(config: dict[str, Any], environment: dict[str, str]) -> None:
        apply_environment()
        os.environ.update(environment)
        # A config may name a model by a relative path.
        os.chdir(working_folder)
        context = tune.get_context()
        asks = {"pruned": requests / context.get_trial_id(), "interrupted": requests / "stop"}
        run(context.get_trial_name(), tune.report, lambda: next((why for why in asks if asks[why].exists()), None))

    # Ray shows the trials' actors under the function's name.
    run_trial.__name__ = f"{name}-trial"
    # These may hold a password, so they go through the object store, and not into Tune's files or a runtime_env.
    environment = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
    trainable = tune.with_parameters(run_trial, environment=environment | {"MLFLOW_TRACKING_URI": tracking_uri()})
    # A trial's driver asks for no CPU, because on a small machine the workers need them all.
    on_this_node = tune.PlacementGroupFactory([{f"node:{ray.util.get_node_ip_address()}": 0.001}])
    return tune.with_resources(trainable, on_this_node)


class _Follower(tune.Callback):
    def __init__(self, on_result: OnResult, on_end: OnEnd) -> None:
        self._on_result, self._on_end = on_result, on_end

    def __getstate__(self) -> None:
        """Tune pickles its callbacks, and a progress bar can't be pickled."""

    def on_trial_result(self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any) -> None:
        self._on_result(str(trial), result)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._on_end(str(trial), False)

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._on_end(str(trial), True)


@variables(_SETTINGS)
def run_trials(sweep: Sweep, run: RunTrial, concurrency: int, on_result: OnResult, on_end: OnEnd) -> None:
    """After Ctrl-C or SIGTERM, the running trials save a checkpoint and no more start."""
    gather_libraries()
    settings, trials = sweep.settings, planned_trials(sweep)
    (sweep.location / TUNE_FOLDER).remove()
    filesystem, path = sweep.location.resolve()
    with tempfile.TemporaryDirectory(prefix="raysum-tune-") as folder:
        requests, waiting = Path(folder), iter(trials)
        admission = Admission(_searcher(sweep, trials), concurrency, sum(t.is_done for t in trials), requests / "stop")
        tuner = tune.Tuner(
            _trainable(run, sweep.location.name, requests),
            param_space={key: _domain(values, settings.search) for key, values in settings.space.items()},
            tune_config=tune.TuneConfig(
                metric="score",
                mode="max",
                search_alg=admission.search,
                scheduler=GentleAsha(requests, settings.asha) if settings.asha else None,
                num_samples=len(trials),
                reuse_actors=True,
                trial_name_creator=lambda trial: _enrol(sweep, next(waiting), trial.config),
                trial_dirname_creator=lambda trial: str(trial).split()[1].zfill(3),
            ),
            run_config=tune.RunConfig(
                name=TUNE_FOLDER,
                storage_path=path,
                storage_filesystem=filesystem,
                verbose=0,
                callbacks=[admission, JsonLoggerCallback(), _Follower(on_result, on_end)],
            ),
        )
        with deferred_interrupt((requests / "stop").touch):
            tuner.fit()
