import re

import pytest

from raysum import UsageError
from raysum.api.configs import load_sweep
from raysum.storage.formats import MODEL
from raysum.sweeps.search import suggest, trial_count
from raysum.sweeps.trials import Trial


def sweep(output="out", overrides=(), **block):
    return load_sweep({"corpus": "c", "output": str(output), "max_steps": 5, "sweep": block}, overrides)


def run(settings, score):
    trials = []
    for number in range(trial_count(settings)):
        values = suggest(settings, 0, number, trials)
        trials.append(Trial(number, values, "finished", validation={"score": score(values)}))
    return [trial.values for trial in trials]


def test_a_grid_has_every_combination_once():
    settings = sweep(space={"model.alpha": [0, 1], "optimizer": {"name": ["adam", "adagrad"]}}).settings
    points = [tuple(values.values()) for values in run(settings, lambda values: 0)]
    assert points == [(0, "adam"), (0, "adagrad"), (1, "adam"), (1, "adagrad")]


def test_random_search_is_seeded_and_keeps_to_its_ranges():
    space = {"optimizer.lr": {"low": 1e-5, "high": 1e-1, "log": True}, "batch_size": {"low": 2, "high": 4}}
    settings = sweep(space=space, search="random", trials=30).settings
    drawn = run(settings, lambda values: 0)
    assert drawn == run(settings, lambda values: 1)
    assert {values["batch_size"] for values in drawn} == {2, 3, 4}
    assert 8 < sum(values["optimizer.lr"] < 1e-3 for values in drawn) < 22


def test_optuna_closes_in_on_the_best_value():
    space = {"model.alpha": {"low": 0.0, "high": 1.0}, "deepspeed": [{"zero_stage": 1}, {"zero_stage": 2}]}
    drawn = run(sweep(space=space, search="optuna", trials=30).settings, lambda v: -abs(v["model.alpha"] - 0.8))
    assert sum(abs(values["model.alpha"] - 0.8) < 0.15 for values in drawn[-15:]) >= 9


def test_an_override_replaces_a_keys_values():
    settings = sweep(overrides=["sweep.space.model.alpha=[0.3]"], space={"model.alpha": [0, 1]}).settings
    assert settings.space == {"model.alpha": [0.3]}


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ({"space": {"model.alpah": [1]}}, "unknown key model.alpah (did you mean model.alpha?)"),
        ({"space": {"validation.words": [1]}}, "all trials share it"),
        ({"space": {"seed": {"low": 0, "high": 5}}}, "a grid needs a list"),
        ({"space": {"seed": [1]}, "search": "optuna"}, "needs a number of trials"),
        ({}, "sweep.space is required"),
    ],
)
def test_a_wrong_sweep_is_refused(block, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        sweep(**block).sample_configs()


def test_a_changed_sweep_is_refused_but_may_grow(tmp_path):
    first = sweep(tmp_path, space={"seed": [1, 2]}, trials=1)
    first.claim("abc")
    first.save(trial := Trial(0, {"seed": 1}))
    MODEL.write(first.folder(trial).model, {})
    sweep(tmp_path, space={"seed": [1, 2]}, trials=2).claim("abc")
    assert first.trials() == [trial]
    with pytest.raises(UsageError, match=re.escape("sweep.space.seed was [1, 2], now [3]")):
        sweep(tmp_path, space={"seed": [3]}).claim("abc")


def test_a_reordered_space_is_refused(tmp_path):
    first = sweep(tmp_path, space={"seed": [1, 2], "batch_size": [3, 4]})
    first.claim("abc")
    first.save(trial := Trial(0, {"seed": 1, "batch_size": 3}))
    MODEL.write(first.folder(trial).model, {})
    with pytest.raises(UsageError, match="which numbers the trials"):
        sweep(tmp_path, space={"batch_size": [3, 4], "seed": [1, 2]}).claim("abc")
