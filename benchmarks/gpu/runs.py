"""raysum's training loop, as the only rank of its group."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
from torch import distributed

from raysum.config.loading import validate, with_overrides
from raysum.config.training import TrainConfig
from raysum.training.events import Event, Outcome, Progress, Report, Validated
from raysum.training.loop import run_training
from tests.support.pipeline import set_up_run


def config_of(settings: Mapping[str, Any]) -> TrainConfig:
    """`settings` may have dotted keys."""
    return validate(TrainConfig, with_overrides({}, settings), "the kit's config")


def run_loop(device: torch.device, config: TrainConfig, report: Report) -> Outcome:
    if not distributed.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(device)
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, store=distributed.HashStore(), rank=0, world_size=1)
    # DeepSpeed needs these variables, and Trainer would take them for a distributed launch.
    with patch.dict(os.environ, RANK="0", LOCAL_RANK="0", WORLD_SIZE="1"):
        outcome = run_training(config, set_up_run(config), device, report)
    if outcome.status == "failed":
        raise RuntimeError(outcome.cause)
    return outcome


@dataclass(frozen=True)
class Trained:
    status: str
    losses: dict[int, float]
    """By step."""
    score: float | None
    """The last validation's."""


def train(device: torch.device, config: TrainConfig, stop_at: int | None = None) -> Trained:
    events: list[Event] = []

    def report(event: Event) -> bool:
        events.append(event)
        return isinstance(event, Progress) and event.step == stop_at

    status = run_loop(device, config, report).status
    scores = [event.metrics["val/score"] for event in events if isinstance(event, Validated)]
    losses = {event.step: event.metrics["train/loss"] for event in events if isinstance(event, Progress)}
    return Trained(status, losses, scores[-1] if scores else None)
