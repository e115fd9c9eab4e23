"""SUSIE through the real loop: schedules, ZeRO and decoding."""

import pytest
import torch

from raysum import Summarizer
from raysum.training.events import Progress, Validated
from tests.support.papers import make_paper
from tests.support.pipeline import last_state

pytestmark = pytest.mark.slow

POINTER = {
    "task": "susie",
    "vocabulary": 32,
    "embedding": 8,
    "hidden": 8,
    "dropout": 0.1,
    "source_length": 40,
    "target_length": 12,
    "decoding": {"beams": 2, "min_length": 3, "max_length": 10},
}
SETTINGS = {"model": POINTER, "max_steps": 12, "checkpoint.every": 4, "validation": {"every": 6, "papers": 3}}
BY_STEPS = {"count": 3, "source": 10, "target": 3, "steps": 3}
# No window can halve the loss, so each stage ends after its third.
BY_CONVERGENCE = {"count": 2, "source": 10, "target": 3, "window": 3, "patience": 2, "tolerance": 0.5}


def stages(events):
    return {e.step: e.metrics["truncation/stage"] for e in events if isinstance(e, Progress)}


@pytest.mark.parametrize(
    ("truncation", "expected"),
    [
        (BY_STEPS, {3: 1, 4: 2, 6: 2, 8: 3, 10: 3, 12: 3}),
        (BY_CONVERGENCE, {3: 1, 4: 1, 6: 1, 8: 1, 9: 1, 10: 2, 12: 2}),
    ],
)
@pytest.mark.parametrize("crash_at", [6, 11])
def test_resuming_across_a_stage_boundary_is_exact(train, truncation, expected, crash_at):
    settings = SETTINGS | {"truncation": truncation, "workers": 2}
    unbroken, _, events = train(settings)
    assert stages(events) == expected
    broken, _, _ = train(settings, crash_at=crash_at)
    _, _, events = train(settings, {"output": broken.output})
    assert stages(events) == {step: stage for step, stage in expected.items() if step > crash_at // 4 * 4}
    torch.testing.assert_close(last_state(broken.output), last_state(unbroken.output), atol=0, rtol=0)


def test_early_stages_are_short_and_are_marked_for_sweeps(train):
    _, _, events = train(SETTINGS, {"truncation": BY_STEPS})
    progress = [event.metrics for event in events if isinstance(event, Progress)]
    tokens = [metrics["speed/tokens_per_second"] / metrics["speed/examples_per_second"] for metrics in progress]
    assert tokens[0] <= 10 + 3 + 3 < 30 < tokens[-1]
    assert [event.at_full_length for event in events if isinstance(event, Validated)] == [False, True]


@pytest.fixture(scope="module")
def tiny_t5(encoder, tmp_path_factory):
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    folder = tmp_path_factory.mktemp("t5")
    tokenizer = AutoTokenizer.from_pretrained(encoder, eos_token="[SEP]")
    tokenizer.save_pretrained(folder)
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2, "vocab_size": len(tokenizer)}
    torch.manual_seed(0)
    config = T5Config(**sizes, eos_token_id=tokenizer.sep_token_id, decoder_start_token_id=0)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("architecture", ["attention", "pointer", "coverage", "pretrained"])
def test_zero_3_on_two_workers_trains_and_decodes_like_one_process(train, architecture, tiny_t5):
    model = POINTER | {"architecture": architecture, "dropout": 0.0}
    model |= {"pretrained": tiny_t5} if architecture == "pretrained" else {}
    settings = SETTINGS | {"model": model, "max_steps": 6, "optimizer": {"name": "adagrad", "lr": 0.1}}
    plain, _, plain_events = train(settings, {"engine": "ddp"})
    zero, _, zero_events = train(settings, {"workers": 2, "deepspeed.zero_stage": 3})
    torch.testing.assert_close(last_state(zero.output), last_state(plain.output), atol=1e-5, rtol=0)
    samples = [[e.samples for e in events if isinstance(e, Validated)] for events in (plain_events, zero_events)]
    assert samples[0] == samples[1]
    assert all(sample["summary"] for sample in samples[1][0])


def test_coverage_continues_from_a_pointer_and_takes_an_extractor(train, model):
    pointer, _, _ = train(SETTINGS, {"max_steps": 40, "optimizer.lr": 0.03, "validation.every": 40})
    continued = POINTER | {"architecture": "coverage", "init_from": f"{pointer.output}/model", "extractor": model}
    config, outcome, events = train(SETTINGS, {"model": continued, "max_steps": 2, "precision": "bf16"})
    assert outcome.status == "finished"
    assert events[0].metrics["train/loss_coverage"] > 0
    assert Summarizer.load(config.output).summarize(make_paper(1)).text
