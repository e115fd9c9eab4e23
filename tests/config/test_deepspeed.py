import json

import pytest

from raysum import UsageError
from raysum.api.configs import load_training_config
from raysum.training.engines.zero import deepspeed_settings

BASE = {"corpus": "a", "output": "b", "max_steps": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_file_is_merged_over_our_settings(tmp_path, encoding):
    own = {
        "zero_optimization": {"stage": 2, "reduce_bucket_size": 5e6, "round_robin_gradients": True},
        "train_batch_size": "auto",
        "bf16": {"enabled": "auto"},
        "fp16": {"initial_scale_power": 8},
    }
    (tmp_path / "ds.json").write_text(json.dumps(own, indent="\t"), encoding)
    config = load_training_config(BASE, [f"deepspeed.config={tmp_path}/ds.json", "deepspeed.zero_stage=2"])
    settings = deepspeed_settings(config, "bf16", weights=110_000_000, on_gpu=True)
    zero = settings["zero_optimization"]
    assert (zero["reduce_bucket_size"], zero["round_robin_gradients"]) == (5e6, True)
    assert (zero["allgather_bucket_size"], zero["overlap_comm"]) == (25_000_000, True)
    assert (settings["bf16"], settings["fp16"]) == ({"enabled": True}, {"enabled": False, "initial_scale_power": 8})
    assert "train_batch_size" not in settings


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"zero_optimization": {"stage": 3}}, "zero_optimization.stage is 3, against deepspeed.zero_stage=1"),
        ({"zero_optimization": {"offload_param": {"device": "nvme"}}}, '"nvme", against deepspeed.offload=none'),
        ({"bf16": {"enabled": True}}, "bf16.enabled is true, against precision=auto"),
        ({"gradient_clipping": 0.5}, "against optimizer.clip=1"),
        ({"train_batch_size": 32}, "train_batch_size is raysum's to decide"),
        ({"optimizer": {"type": "Lamb"}}, "optimizer is raysum's to decide"),
        ({"zero_optimization": True}, "zero_optimization must be a block"),
        ("absent.json", "absent.json: no such file"),
        (__file__, "test_deepspeed.py is not JSON"),
    ],
)
def test_a_conflict_is_refused_by_name(own, cause):
    with pytest.raises(UsageError, match=cause):
        load_training_config(BASE, {"deepspeed.config": own})


def test_settings_that_ddp_would_ignore_are_refused():
    with pytest.raises(UsageError, match="engine=ddp wouldn't read it"):
        load_training_config(BASE, {"deepspeed.config": {"steps_per_print": 5}, "engine": "ddp"})
