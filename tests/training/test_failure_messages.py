import errno

import pytest
import torch

from raysum.api.configs import load_training_config
from raysum.training.events import WorkersLost
from raysum.training.failures import failure_event, may_pass

BASE = {"corpus": "a", "output": "b", "max_steps": 1}
LOST_PEER = RuntimeError("[gloo/transport/tcp/pair.cc:547] Connection closed by peer [127.0.0.1]:4410")


def test_running_out_of_memory_names_the_keys_that_would_still_help():
    error = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    config = load_training_config(BASE, {"micro_batch_tokens": 9000, "deepspeed.zero_stage": 3})
    cause = failure_event([LOST_PEER, error], config).cause
    assert "Tried to allocate 2.00 GiB" in cause
    assert "them: a micro_batch_tokens below 9000, activation_checkpointing=true, deepspeed.offload." in cause


def test_nccls_reason_is_kept():
    report = "Traceback:\n  ...\ntorch.distributed.DistBackendError: NCCL error\nLast error:\nsocketStartConnect failed"
    assert failure_event([RuntimeError(report)], load_training_config(BASE)) == WorkersLost(
        "A worker failed: torch.distributed.DistBackendError: NCCL error (socketStartConnect failed)"
    )


@pytest.mark.parametrize(
    ("error", "passes"),
    [
        (OSError("AWS Error NETWORK_CONNECTION"), True),
        (OSError(errno.ESTALE, "Stale file handle"), True),
        (OSError(errno.ENOSPC, "No space left on device"), False),
        (FileNotFoundError("papers/run"), False),
    ],
)
def test_only_storage_errors_that_may_pass_are_retried(error, passes):
    assert may_pass(error) is passes
