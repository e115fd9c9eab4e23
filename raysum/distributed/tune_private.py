"""All that we use of Ray Tune's developer interface, which may change with any release of Ray."""

from pathlib import Path
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import Searcher, SearchGenerator

from raysum.config.sweep import AshaConfig


class GentleAsha(ASHAScheduler):
    """Tune kills a trial that ASHA stops, which leaks its workers and leaves its MLflow run open. This asks instead."""

    def __init__(self, requests: Path, config: AshaConfig) -> None:
        super().__init__(
            "budget_used", max_t=1, grace_period=config.grace, reduction_factor=config.reduction, stop_last_trials=False
        )
        self._requests = requests

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        if super().on_trial_result(tune_controller, trial, result) == self.STOP and "replayed" not in result:
            (self._requests / trial.trial_id).touch()
        return self.CONTINUE


class Admission(tune.Callback):
    """Decides when trials may start. Tune's `Stopper` can't hold new trials back without killing the running ones."""

    def __init__(self, searcher: Any, concurrency: int, replays: int, stop_file: Path) -> None:
        self.search = SearchGenerator(searcher) if isinstance(searcher, Searcher) else searcher
        self._searcher, self._concurrency, self._replays, self._stop_file = searcher, concurrency, replays, stop_file

    def on_step_begin(self, iteration: int, trials: list[Any], **info: Any) -> None:
        # No values are drawn until the searcher has seen every earlier result.
        is_replaying = sum(trial.is_finished() for trial in trials) < self._replays
        self._searcher.max_concurrent = 1 if is_replaying else self._concurrency
        if self._stop_file.exists():
            self.search.set_finished()
