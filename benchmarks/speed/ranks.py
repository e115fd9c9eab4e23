"""Processes set up as Ray Train's workers are, but without Ray."""

import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TypeVar
from unittest.mock import patch

import torch
from torch import distributed, multiprocessing

T = TypeVar("T")

# DeepSpeed calls deprecated functions, and the profiler announces itself.
_QUIET = {"PYTHONWARNINGS": "ignore::FutureWarning", "KINETO_LOG_LEVEL": "6"}


def on_ranks(work: Callable[[torch.device], T], count: int, device: str) -> list[T]:
    """What `work` returns on each rank of a new process group."""
    from raysum.environment import KEEP_FREED_MEMORY

    variables = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "WORLD_SIZE": str(count)}
    variables |= _QUIET | (KEEP_FREED_MEMORY if device == "cpu" else {})
    with tempfile.TemporaryDirectory(prefix="raysum-") as folder, patch.dict(os.environ, variables):
        multiprocessing.spawn(_rank, (work, count, device, Path(folder)), count)
        return [pickle.loads(Path(folder, str(rank)).read_bytes()) for rank in range(count)]


def _rank(rank: int, work: Callable[[torch.device], object], count: int, kind: str, folder: Path) -> None:
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank))
    torch.set_num_threads(1)
    device = torch.device("cpu") if kind == "cpu" else torch.device("cuda", rank)
    if kind != "cpu":
        torch.cuda.set_device(device)
    backend = "gloo" if kind == "cpu" else "nccl"
    distributed.init_process_group(backend, (folder / "group").as_uri(), rank=rank, world_size=count)
    (folder / str(rank)).write_bytes(pickle.dumps(work(device)))
    distributed.barrier()
    distributed.destroy_process_group()


def clock(device: torch.device) -> float:
    """Wall seconds, once the device has caught up."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return perf_counter()
