"""What each worker's process does around the loop."""

import os
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from raysum.config.training import TrainConfig
from raysum.logs import listening, log
from raysum.storage.location import Location
from raysum.training.events import Hooks, Post

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Job:
    config: TrainConfig
    examples: Location
    is_rehearsal: bool = False


def join_on_one_machine(job: Job, rank: int, device: "torch.device", from_first: Callable[[str], str]) -> None:
    """Form the process group without opening a port. `from_first` gives every rank the first one's value."""
    import torch

    count = job.config.workers
    # DeepSpeed reads its place from these.
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(count), LOCAL_WORLD_SIZE=str(count))
    meeting_point = from_first(Path(tempfile.gettempdir(), f"raysum-group-{uuid.uuid4().hex}").as_uri())
    backend = "nccl" if device.type == "cuda" else "gloo"
    torch.distributed.init_process_group(backend, meeting_point, world_size=count, rank=rank)


def run_rank(job: Job, device: "torch.device", post: Callable[[Post], bool], hooks: Hooks) -> None:
    hooks.asked_to_stop()  # This also tells the driver that its wait for workers is over.

    import torch

    from raysum.training.loop import Loop
    from raysum.training.rehearsal import Rehearsal

    torch.set_num_threads(job.config.cpus_per_worker)
    if device.type == "cuda":
        # DeepSpeed takes LOCAL_RANK for its GPU's number. Ray sorts the GPUs' ids as text, so past 10 the two differ.
        os.environ["LOCAL_RANK"] = str(device.index)
    with listening(post):
        try:
            loop = (Rehearsal if job.is_rehearsal else Loop)(job.config, device, post, hooks)
            outcome = loop.outcome(job.examples)
        except Exception:
            log.exception("A worker failed.")
            raise
    if loop.ranks.is_first:
        post(outcome)
