"""A sweep's trials on Ray Tune. Each is an ordinary training run, driven from the sweep's own node.

Tune's way of stopping a trial is to kill it, which would leak its workers and leave its MLflow run open. So a trial is
asked instead, through a file in a folder of that node, and winds itself down.
"""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ray
from ray import tune
from ray.tune.progress_reporter import TrialProgressCallback
from ray.tune.schedulers import ASHAScheduler, FIFOScheduler
from ray.tune.search import Searcher

from raysum.config.sweep import AshaConfig
from raysum.distributed.interrupts import deferred_interrupt
from raysum.environment import apply_environment, variables
from raysum.errors import first_line
from raysum.logs import gather_libraries
from raysum.sweeps.search import suggest, trial_count
from raysum.sweeps.trials import Sweep, Trial

_TUNE_SETTINGS = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
    "RAY_AIR_NEW_OUTPUT": "0",
}


RunTrial = Callable[[Sweep, Trial, Callable[[dict[str, float]], None], Callable[[], str | None]], None]
"""Takes the trial, a function that reports a score to ASHA, and one that says whether and why to stop."""


@dataclass(frozen=True)
class _Job:
    """What every trial is given."""

    sweep: Sweep
    run: RunTrial
    requests: Path
    environment: Mapping[str, str]
    working_folder: Path

    def trial(self, number: int) -> Trial:
        return next(trial for trial in self.sweep.trials() if trial.number == number)

    @property
    def stop_file(self) -> Path:
        return self.requests / "stop"

    def prune_file(self, number: int) -> Path:
        return self.requests / f"prune-{number}"


def _run_trial(suggestion: dict[str, int], job: _Job) -> None:
    apply_environment()
    os.environ.update(job.environment)
    # A config may name a model by a relative path.
    os.chdir(job.working_folder)
    trial = job.trial(suggestion["number"])

    def reason_to_stop() -> str | None:
        if job.prune_file(trial.number).exists():
            return "pruned"
        return "interrupted" if job.stop_file.exists() else None

    job.run(job.sweep, trial, tune.report, reason_to_stop)


class _Suggestions(Searcher):
    """The trials that aren't done yet, in order."""

    def __init__(self, job: _Job) -> None:
        super().__init__(metric="score", mode="max")
        self._job = job
        done = {trial.number for trial in job.sweep.trials() if trial.is_done}
        self.waiting = [number for number in range(trial_count(job.sweep.settings)) if number not in done]

    def suggest(self, trial_id: str) -> Any:
        if not self.waiting or self._job.stop_file.exists():
            return Searcher.FINISHED
        sweep, number = self._job.sweep, self.waiting.pop(0)
        known = sweep.trials()
        if all(trial.number != number for trial in known):
            sweep.save(Trial(number, suggest(sweep.settings, sweep.base.seed, number, known)))
        return {"number": number}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Each trial stores its own result."""

    def get_state(self) -> dict[str, Any]:
        return {}


class _Asha(FIFOScheduler):
    """Asks Ray's ASHA for its verdict, but never lets Tune kill a trial: one that is behind is asked to stop."""

    def __init__(self, job: _Job, config: AshaConfig) -> None:
        super().__init__()
        self._job = job
        self._judge = ASHAScheduler(
            time_attr="budget_used",
            metric="score",
            mode="max",
            max_t=1,
            grace_period=config.grace,
            reduction_factor=config.reduction,
            stop_last_trials=False,
        )
        # A resumed sweep judges new trials against the earlier ones too.
        for trial in job.sweep.trials():
            for budget_used, score in trial.history:
                self._is_behind(trial.number, {"budget_used": budget_used, "score": score})

    def _is_behind(self, number: int, result: dict[str, Any]) -> bool:
        trial = SimpleNamespace(trial_id=number)
        self._judge.on_trial_add(None, trial)
        return self._judge.on_trial_result(None, trial, result) == self.STOP

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        if self._is_behind(trial.config["number"], result):
            self._job.prune_file(trial.config["number"]).touch()
        return self.CONTINUE


class _Quiet(TrialProgressCallback):
    """Takes the place of Tune's own, which prints a line for a finished trial at any verbosity."""

    def on_trial_complete(self, *args: Any, **info: Any) -> None:
        pass


class _Endings(tune.Callback):
    def __init__(self, job: _Job, on_end: Callable[[Trial], None]) -> None:
        self._job = job
        self._on_end = on_end

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._on_end(self._job.trial(trial.config["number"]))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        """The trial's driver died and could record nothing, so its failure is recorded here."""
        sweep, lost = self._job.sweep, self._job.trial(trial.config["number"])
        error = trial.get_error()
        lost.status, lost.cause = "failed", first_line(getattr(error, "cause", None) or error)
        sweep.save(lost)
        self._on_end(lost)


@variables(_TUNE_SETTINGS)
def run_trials(
    sweep: Sweep, run: RunTrial, concurrency: int, tracking_uri: str, on_end: Callable[[Trial], None]
) -> None:
    """Run every trial that isn't done. After Ctrl-C, the running ones save a checkpoint and no more start."""
    gather_libraries()
    # These are handed over in memory, and not in Ray's runtime environment, because they may hold a password.
    environment = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
    environment["MLFLOW_TRACKING_URI"] = tracking_uri
    with tempfile.TemporaryDirectory(prefix="raysum-tune-") as scratch:
        job = _Job(sweep, run, Path(scratch), environment, Path.cwd())
        suggestions = _Suggestions(job)
        if not suggestions.waiting:
            return
        # A trial's driver asks for no CPU, because on a small machine the workers need them all.
        on_this_node = tune.PlacementGroupFactory([{f"node:{ray.util.get_node_ip_address()}": 0.001}])
        tuner = tune.Tuner(
            tune.with_resources(tune.with_parameters(_run_trial, job=job), on_this_node),
            tune_config=tune.TuneConfig(
                search_alg=suggestions,
                scheduler=_Asha(job, sweep.settings.asha) if sweep.settings.asha else None,
                num_samples=len(suggestions.waiting),
                max_concurrent_trials=concurrency,
            ),
            run_config=tune.RunConfig(
                name="sweep", storage_path=scratch, verbose=0, callbacks=[_Quiet(), _Endings(job, on_end)]
            ),
        )
        with deferred_interrupt(job.stop_file.touch):
            tuner.fit()
        if job.stop_file.exists():
            raise KeyboardInterrupt
