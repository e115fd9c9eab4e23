"""Sweeps on the real Ray Tune, with a formula in the place of training."""

import os

import pytest

from raysum.api import tune as workflow
from raysum.api.configs import load_sweep
from raysum.distributed.session import ray_session
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.sweeps.trials import Trial
from raysum.training.events import Notice, Progress, Stopped, Validated

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with ray_session():
        yield


@pytest.fixture
def search(tmp_path, monkeypatch):
    """Runs a sweep in which alpha = 0.8 scores best, and alpha = 0.13 ends the trial's process."""

    def train_model(config, supervisor):
        if config.model.alpha == 0.13:
            os._exit(1)
        score = 1 - abs(config.model.alpha - 0.8)
        MODEL.write(Location.of(config.output) / "model", {"training": {"validation": {"score": score}}})
        supervisor.reason_to_stop(Notice("A notice."))
        for step in (1, 2):
            supervisor.reason_to_stop(Progress(step, {"train/loss": 0.5, "speed/minutes_left": 3.0}))
            if reason := supervisor.reason_to_stop(Validated(step, {"val/score": score}, [], True, True, step / 2)):
                raise Stopped(reason, step)
        return Trial(0, {}, steps=2)

    def run_trial(*arguments):
        workflow.train_model = train_model
        workflow._run_trial(*arguments)

    def run(stored=(), **block):
        sweep = load_sweep({"corpus": "c", "output": str(tmp_path), "max_steps": 2, "sweep": block}, ())
        for trial in stored:
            sweep.save(trial)
        return sorted(workflow._search(sweep, concurrency=1), key=lambda trial: trial.number)

    monkeypatch.setattr(workflow, "_run_trial", run_trial)
    return run


def finished(number, values):
    score = 1 - abs(values["model.alpha"] - 0.8)
    return Trial(number, values, "finished", 99, {"score": score}, [[0.5, score]])


def test_a_resumed_grid_retries_failures_and_prunes_by_the_stored_scores(search, capfd):
    stored = [Trial(0, {"model.alpha": 0.1}, "failed", cause="A full disk."), finished(1, {"model.alpha": 0.7})]
    trials = search(stored, space={"model.alpha": [0.1, 0.7, 0.13, 0.8, 0.9]}, trials=4, asha={"grace": 0.5})
    assert [(trial.status, trial.steps) for trial in trials] == [
        ("pruned", 1),
        ("finished", 99),
        ("failed", 0),
        ("finished", 2),
    ]
    assert trials[2].cause.startswith("its driver died")
    printed = capfd.readouterr()
    assert printed.out == ""
    assert [line for line in printed.err.splitlines() if line.startswith(("Trial 0", "Trial 1"))] == [
        "Trial 0 (alpha=0.1): starting",
        "Trial 0 (alpha=0.1): A notice.",
        "Trial 0 (alpha=0.1): step 1, loss 0.500, 3 min left",
        "Trial 0 (alpha=0.1) pruned: score 0.30",
    ]


def test_optuna_closes_in_on_the_best_of_the_stored_trials(search):
    blocks = [{"name": "adam"}, {"name": "adagrad"}]
    stored = [finished(n, {"model.alpha": n / 11, "optimizer": blocks[n % 2]}) for n in range(12)]
    space = {"model.alpha": {"low": 0.0, "high": 1.0}, "optimizer": blocks}
    trials = search(stored, space=space, search="optuna", trials=18)
    assert trials[:12] == stored
    assert all(trial.status == "finished" and trial.values["optimizer"] in blocks for trial in trials[12:])
    assert sum(abs(trial.values["model.alpha"] - 0.8) < 0.15 for trial in trials[12:]) >= 5


def test_random_search_keeps_to_its_ranges_and_draws_new_values_on_resuming(search):
    space = {"optimizer.lr": {"low": 1e-5, "high": 1e-1, "log": True}, "batch_size": {"low": 2, "high": 4}}
    first = search(space=space, search="random", trials=8)
    trials = search(space=space, search="random", trials=20)
    assert trials[:8] == first
    assert {trial.values["batch_size"] for trial in trials} == {2, 3, 4}
    rates = {trial.values["optimizer.lr"] for trial in trials}
    assert len(rates) == 20
    assert 5 < sum(rate < 1e-3 for rate in rates) < 15
