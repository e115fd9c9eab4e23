"""A process of its own for the work on a device, because DeepSpeed and process groups leave state behind."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any

import torch

from raysum.environment import apply_environment

Run = Callable[..., Any]
"""Calls a function in the process, with the device as its first argument, and returns the result."""

# The kit promises to work without these, so it fails here too if anything that it uses comes to import one.
# An older Trainer would also take the repository's folder `datasets` for Hugging Face's package.
ABSENT = ("ray", "mlflow", "optuna", "moto", "hypothesis", "datasets")


def why_no_gpu() -> str | None:
    if torch.cuda.is_available():
        return None
    if torch.version.cuda is None:
        return f"No GPU can be used: PyTorch {torch.__version__} was built without CUDA. See docs/gpu.md."
    return (
        f"No GPU can be used: PyTorch {torch.__version__} sees none. "
        f"Check that `nvidia-smi` lists one, with a driver for CUDA {torch.version.cuda}. See docs/gpu.md."
    )


def describe(device: torch.device) -> tuple[str, bool]:
    """The device's name, and whether it is a GPU with bf16 instructions."""
    if device.type == "cpu":
        return "One CPU core", False
    return torch.cuda.get_device_name(device), torch.cuda.is_bf16_supported(including_emulation=False)


def _start(device: str) -> None:
    sys.modules.update(dict.fromkeys(ABSENT))  # type: ignore[arg-type]
    apply_environment()
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(HF_HUB_OFFLINE="1", GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    # Trainer would otherwise spread its batches over every GPU.
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    os.environ["CUDA_VISIBLE_DEVICES"] = first if device == "gpu" else ""
    # Trainer imports DeepSpeed, which would print its own guess at the device into the table.
    os.environ["DS_ACCELERATOR"] = "cuda" if device == "gpu" else "cpu"
    # DeepSpeed calls deprecated functions.
    warnings.simplefilter("ignore", FutureWarning)
    # Ray gives a worker one thread too.
    torch.set_num_threads(1)


@contextmanager
def process_on(device: str) -> Iterator[Run]:
    """`device` is `cpu` or `gpu`."""
    where = torch.device("cuda:0" if device == "gpu" else "cpu")
    with ProcessPoolExecutor(1, get_context("spawn"), _start, (device,)) as pool:
        yield lambda work, *arguments: pool.submit(work, where, *arguments).result()
