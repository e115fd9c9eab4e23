import re

import pytest

from raysum import UsageError
from raysum.api.configs import load_sweep
from raysum.storage.formats import MODEL
from raysum.sweeps.search import planned_trials
from raysum.sweeps.trials import Trial


def sweep(output="out", overrides=(), **block):
    return load_sweep({"corpus": "c", "output": str(output), "max_steps": 5, "sweep": block}, overrides)


def test_a_grid_has_every_combination_once(tmp_path):
    grid = sweep(tmp_path, space={"model.alpha": [0, 1], "optimizer": {"name": ["adam", "adagrad"]}})
    points = [tuple(trial.values.values()) for trial in planned_trials(grid)]
    assert points == [(0, "adam"), (0, "adagrad"), (1, "adam"), (1, "adagrad")]


def test_done_trials_come_first_and_a_lower_count_drops_only_unfinished_ones(tmp_path):
    search = sweep(tmp_path, space={"seed": {"low": 0, "high": 9}}, search="random", trials=3)
    for number, status in {1: "failed", 2: "pruned", 3: "unfinished", 4: "finished"}.items():
        search.save(Trial(number, {"seed": number}, status))
    assert [(trial.number, trial.values) for trial in planned_trials(search)] == [
        (2, {"seed": 2}),
        (4, {"seed": 4}),
        (1, {"seed": 1}),
        (0, {}),
    ]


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
