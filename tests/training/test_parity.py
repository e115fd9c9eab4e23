"""How a run is spread out changes its speed, and not its result."""

from functools import cache

import pytest
import torch

from raysum.api.configs import load_training_config
from raysum.models.bundle import Bundle
from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder
from raysum.training.engines.optimizer import rate_factor
from raysum.training.examples import Examples
from raysum.training.run_folder import RunFolder
from raysum.training.sampler import Sampler
from tests.support.models import extractor_config
from tests.support.pipeline import last_state, set_up_run

pytestmark = pytest.mark.slow

# Adam turns the rounding noise in a zero gradient (an attention key's bias) into a full step; Adagrad doesn't.
ADAGRAD = {"optimizer.name": "adagrad", "optimizer.lr": 0.1, "optimizer.pretrained_lr": 0.05}

LAYOUTS = {
    "one worker": {"engine": "ddp"},
    "accumulation": {"engine": "ddp", "accumulation": 3},
    "two workers": {"engine": "ddp", "workers": 2, "accumulation": 2},
    **{f"zero {stage}": {"workers": 2, "deepspeed.zero_stage": stage} for stage in range(4)},
}
MORE_LAYOUTS = {
    **{f"zero {s}, accumulation": {"workers": 2, "deepspeed.zero_stage": s, "accumulation": 2} for s in range(4)},
    "zero 2, one worker, offload": {"deepspeed": {"zero_stage": 2, "offload": "optimizer"}},
    "zero 3, offload": {"workers": 2, "deepspeed": {"zero_stage": 3, "offload": "all"}},
    "zero 1, offload, accumulation": {"workers": 2, "deepspeed.offload": "optimizer", "accumulation": 2},
    # Five papers one at a time are three turns for one worker, and two for the other.
    "ddp, token budget": {"engine": "ddp", "workers": 2, "micro_batch_tokens": 1},
    **{f"zero {s}, token budget": {"workers": 2, "deepspeed.zero_stage": s, "micro_batch_tokens": 1} for s in range(4)},
    "zero 2, own settings": {
        "workers": 2,
        "deepspeed": {"zero_stage": 2, "config": {"zero_optimization": {"round_robin_gradients": True}}},
    },
    "ddp, recomputed": {"engine": "ddp", "workers": 2, "activation_checkpointing": True},
    "zero 3, recomputed": {"workers": 2, "deepspeed.zero_stage": 3, "activation_checkpointing": True},
}


@pytest.fixture(scope="module")
def plain_training(corpus, encoder, tmp_path_factory):
    """The weights from a textbook loop that takes one paper at a time, so with no padding either."""

    @cache
    def weights(alpha):
        values = extractor_config(corpus.location, tmp_path_factory.mktemp("plain"), encoder)
        config = load_training_config(values, ADAGRAD | {"model.alpha": alpha})
        examples = Examples(local_folder(set_up_run(config)))
        task, model = Bundle.open(RunFolder(Location.of(config.output)).initial_model).load()
        model.train()
        start = {name: value.detach().clone() for name, value in model.named_parameters()}
        above = [p for name, p in model.named_parameters() if not name.startswith("pretrained.")]
        groups = [{"params": model.pretrained.parameters()}, {"params": above}]
        optimizer = torch.optim.Adagrad(groups, initial_accumulator_value=0.1)
        for step in range(1, config.max_steps + 1):
            papers = [examples[i] for i in Sampler(examples.sizes, config.batch_size, config.seed).batch(step - 1)]
            assert len({len(paper["oracle"]) for paper in papers}) > 1
            sums = [model(**task.collate([paper], None).inputs) for paper in papers]
            loss = sum(alpha * part["selection"] + (1 - alpha) * part["section"] for part in sums)
            (loss / sum(len(paper["oracle"]) for paper in papers)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), config.optimizer.clip)
            for group, peak in zip(optimizer.param_groups, (0.05, 0.1), strict=True):
                group["lr"] = peak * rate_factor(config.optimizer, step, config.max_steps)
            optimizer.step()
            optimizer.zero_grad()
        assert max((value - start[name]).abs().max() for name, value in model.named_parameters()) > 0.01
        return {name: value.detach() for name, value in model.named_parameters() if "pooler" not in name}

    return weights


def weights_of(config):
    state = last_state(config.output)
    return {key.removeprefix("weights/"): value for key, value in state.items() if key.startswith("weights/")}


@pytest.mark.parametrize("alpha", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_weights_equal_a_plain_loop(train, plain_training, layout, alpha):
    config, outcome, _ = train(ADAGRAD, LAYOUTS[layout], {"model.alpha": alpha})
    assert outcome.status == "finished"
    torch.testing.assert_close(weights_of(config), plain_training(alpha), atol=2e-6, rtol=0)


@pytest.mark.parametrize("layout", MORE_LAYOUTS)
def test_memory_savers_change_no_weight(train, plain_training, layout):
    config, _, _ = train(ADAGRAD, MORE_LAYOUTS[layout])
    torch.testing.assert_close(weights_of(config), plain_training(0.5), atol=2e-6, rtol=0)


@pytest.mark.parametrize(
    "layout", [{"deepspeed.zero_stage": 3}, {"deepspeed.zero_stage": 2}, {"engine": "ddp"}], ids=str
)
def test_validation_scores_the_float32_model_that_is_published(train, corpus, layout):
    config, _, _ = train(layout, {"workers": 2, "precision": "bf16", "validation.papers": 3})
    folder = RunFolder(config.output)
    task, model = Bundle.open(folder.model).load()
    trained = weights_of(config)
    torch.testing.assert_close({name: model.get_parameter(name).data for name in trained}, trained, atol=0, rtol=0)
    measured = task.validate(model, list(corpus.papers("val", 3)), config.validation.budget)
    assert folder.best()["validation"] == task.validation_scores([measures for measures, _ in measured])


def test_a_setting_that_deepspeed_refuses_is_named(train):
    _, outcome, _ = train({"deepspeed.config": {"zero_optimization": {"reduce_bucket_size": -1}}})
    assert "deepspeed.config: DeepSpeed refuses reduce_bucket_size" in outcome.cause


@pytest.mark.parametrize("stage", range(4))
def test_adamw_takes_the_same_path_under_zero(train, stage):
    def losses(layout):
        _, _, events = train(layout, {"tracking.every": 1, "optimizer.weight_decay": 0.1})
        return [event.metrics["train/loss"] for event in events if "train/loss" in event.metrics]

    assert losses(LAYOUTS[f"zero {stage}"]) == pytest.approx(losses(LAYOUTS["one worker"]), abs=1e-5)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize("layout", ["two workers", "zero 0", "zero 2", "zero 3"])
def test_half_precision_learns(train, layout, precision):
    settings = {"precision": precision, "max_steps": 20, "tracking.every": 5, "optimizer.lr": 0.01}
    _, outcome, events = train(LAYOUTS[layout], settings)
    losses = [event.metrics["train/loss"] for event in events if "train/loss" in event.metrics]
    assert outcome.status == "finished"
    assert losses[-1] < 0.9 * losses[0]
