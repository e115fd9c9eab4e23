"""Stopping, crashing, diverging and resuming."""

import re
import resource
from pathlib import Path

import pytest
import torch

from raysum.storage.location import Location
from raysum.training.events import Notice, Validated
from raysum.training.run_folder import RunFolder
from tests.support.pipeline import last_state
from tests.support.s3 import failing_once

pytestmark = pytest.mark.slow

NOISY = {"model.dropout": 0.2, "max_steps": 12, "checkpoint.every": 3, "validation.every": 4}


def notices(events):
    return " ".join(event.text for event in events if isinstance(event, Notice))


def assert_same_state(first, second, tolerance=0.0):
    torch.testing.assert_close(last_state(first.output), last_state(second.output), atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    "layout",
    [
        {"engine": "ddp", "accumulation": 2},
        {"engine": "ddp", "precision": "fp16"},
        {"deepspeed.zero_stage": 0},
        {"deepspeed.zero_stage": 0, "precision": "bf16"},
        {"deepspeed.zero_stage": 0, "precision": "bf16", "optimizer.name": "adagrad"},
        {"deepspeed.zero_stage": 1, "accumulation": 2},
        {"deepspeed.zero_stage": 1, "optimizer.name": "adagrad"},
        {"deepspeed.zero_stage": 2, "precision": "fp16"},
        {"deepspeed": {"zero_stage": 2, "offload": "optimizer"}, "precision": "bf16"},
        {"deepspeed.zero_stage": 3, "micro_batch_tokens": 1},
        {"deepspeed.zero_stage": 3, "precision": "bf16", "optimizer.name": "adagrad"},
    ],
    ids=str,
)
def test_a_crashed_and_resumed_run_equals_an_unbroken_one(train, layout):
    settings = NOISY | layout | {"workers": 2}
    unbroken, _, _ = train(settings)
    broken, outcome, _ = train(settings, crash_at=8)
    assert outcome is None
    _, outcome, events = train(settings, {"output": broken.output})
    assert (outcome.status, notices(events)) == ("finished", "Resuming from step 6.")
    assert_same_state(broken, unbroken)
    weights = [Path(config.output, "model/weights.safetensors").read_bytes() for config in (broken, unbroken)]
    assert weights[0] == weights[1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"workers": 2, "deepspeed.zero_stage": 3}, {"workers": 1, "deepspeed.zero_stage": 1}),
        ({"workers": 1, "engine": "ddp"}, {"workers": 2, "deepspeed.zero_stage": 2}),
    ],
)
def test_resuming_with_other_workers_and_engine(train, before, after):
    settings = {"max_steps": 8, "tracking.every": 1, "optimizer.name": "adagrad", "optimizer.lr": 0.1}
    unbroken, _, _ = train(settings, before)
    broken, outcome, _ = train(settings, before, stop_at=5)
    assert (outcome.status, outcome.step) == ("stopped", 5)
    _, _, events = train(settings, after, {"output": broken.output})
    assert notices(events) == "Resuming from step 5."
    assert_same_state(broken, unbroken, tolerance=2e-6)


@pytest.mark.parametrize("fault", ["flipped bit", "truncated", "garbled description", "killed while writing"])
def test_a_bad_newest_checkpoint_is_passed_over(train, fault):
    unbroken, _, _ = train(NOISY)
    broken, _, _ = train(NOISY, crash_at=11)
    checkpoints = sorted(Path(broken.output, "checkpoints").iterdir())
    assert [folder.name for folder in checkpoints] == ["step-000000006", "step-000000009"]
    tensors, description = checkpoints[-1] / "shard-00000.safetensors", checkpoints[-1] / "checkpoint.json"
    data = tensors.read_bytes()
    if fault == "garbled description":
        description.write_text('{"format": "rays')
    elif fault == "killed while writing":
        description.unlink()
        tensors.rename(tensors.with_name(".unfinished-1"))
    else:
        tensors.write_bytes(data[:-100] if fault == "truncated" else data[:-1] + bytes([data[-1] ^ 1]))

    _, _, events = train(NOISY, {"output": broken.output})
    assert "Resuming from step 6." in notices(events)
    assert ("step-000000009 is damaged" in notices(events)) == (fault != "killed while writing")
    assert_same_state(broken, unbroken)


@pytest.mark.parametrize("layout", [{"engine": "ddp"}, {"workers": 2, "deepspeed.zero_stage": 2}], ids=str)
def test_a_non_finite_loss_stops_the_run_and_keeps_the_good_weights(train, layout):
    config, _, _ = train(NOISY, layout, crash_at=7)
    files = [*Path(config.output, "model").rglob("*.*"), *Path(config.output, "checkpoints").rglob("*.*")]
    before = [file.read_bytes() for file in files]

    # Only the driver refuses a changed config, so the loop can be made to diverge midway.
    _, outcome, _ = train(NOISY, layout, {"output": config.output, "optimizer.lr": 1e37})
    assert outcome.status == "failed"
    assert "training stopped" in outcome.cause
    assert f"at step {outcome.step}" in outcome.cause
    assert [file.read_bytes() for file in files] == before


def test_a_full_disk_stops_the_run_and_loses_nothing(train, pool):
    unbroken, _, _ = train(NOISY)
    broken, _, _ = train(NOISY, crash_at=8)
    worker = pool.first_process_id(workers=1)
    usual = resource.prlimit(worker, resource.RLIMIT_FSIZE)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (10_000, usual[1]))
    try:
        _, outcome, _ = train(NOISY, {"output": broken.output})
    finally:
        resource.prlimit(worker, resource.RLIMIT_FSIZE, usual)
    assert outcome.status == "failed"
    assert "File too large" in outcome.cause

    _, _, events = train(NOISY, {"output": broken.output})
    assert notices(events) == "Resuming from step 6."
    assert_same_state(broken, unbroken)


def test_each_worker_writes_its_own_share_of_a_checkpoint(train):
    config, _, _ = train({"workers": 2, "deepspeed.zero_stage": 3})
    first, second = (file.stat().st_size for file in Path(config.output).glob("checkpoints/*/shard-*.safetensors"))
    assert 0.8 < first / second < 1.25


@pytest.mark.parametrize("retries", [0, 1])
def test_a_passing_storage_error_costs_a_retry_and_not_the_run(train, pool, bucket, retries):
    if not retries:
        pool.close()  # New workers get the bucket's credentials.
    settings = NOISY | {"workers": 2, "deepspeed.zero_stage": 3, "retries": retries}
    unbroken, _, _ = train(settings)
    with failing_once(bucket, "step-000000006/shard-00001") as uri:
        config, outcome, events = train(settings, {"output": uri(f"run-{retries}")})
        if not retries:
            assert (outcome.status, outcome.step, "shard-00001" in outcome.cause) == ("failed", 6, True)
            _, outcome, events = train(settings, {"output": config.output})
        assert outcome.status == "finished"
        assert re.fullmatch(
            r"Storage failed \(.*\). Retry 1 of 1 in 1 s." if retries else "Resuming from step 3.", notices(events)
        )
        assert_same_state(config, unbroken)


def test_the_extractor_learns_and_validation_rouge_picks_the_model(train):
    settings = {"max_steps": 150, "validation.every": 15, "optimizer.pretrained_lr": 0.01, "optimizer.lr": 0.005}
    config, _, events = train(settings, {"engine": "ddp", "model.pooling": "mean"})
    scores = {event.step: event.metrics["val/score"] for event in events if isinstance(event, Validated)}
    best = RunFolder(Location.of(config.output)).best()
    assert best["step"] == max(scores, key=scores.get) != 150
    assert best["validation"]["rouge2"] == 100


def test_the_time_limit_ends_a_run_with_a_model(train):
    config, outcome, _ = train({"engine": "ddp", "max_steps": 500, "max_minutes": 1e-9, "tracking.every": 2})
    assert (outcome.status, outcome.step) == ("finished", 2)
    assert RunFolder(Location.of(config.output)).best()["step"] == 2
