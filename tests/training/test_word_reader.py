"""The extractor with no pretrained encoder, under each engine."""

import pytest
import torch

from raysum.api.configs import load_training_config
from tests.support.models import WORD_READER, extractor_config
from tests.support.pipeline import last_state, set_up_run

pytestmark = pytest.mark.slow


def test_the_layout_changes_no_weight_and_half_precision_stays_close(corpus, encoder, pool, tmp_path):
    def weights(name, layout):
        settings = {"model": WORD_READER, "optimizer.name": "adagrad", "optimizer.lr": 0.1} | layout
        config = load_training_config(extractor_config(corpus.location, tmp_path / name, encoder), settings)
        assert pool.run(config, set_up_run(config))[0].status == "finished"
        return {key: value for key, value in last_state(config.output).items() if key.startswith("weights/")}

    alone = weights("alone", {"engine": "ddp"})
    torch.testing.assert_close(weights("zero", {"workers": 2, "deepspeed.zero_stage": 3}), alone)
    for engine in ("ddp", "deepspeed"):
        half = weights(engine, {"engine": engine, "precision": "bf16"})
        torch.testing.assert_close(half, alone, atol=0.02, rtol=0)
