"""The BERT extractor's step time and optimizer memory under DDP and each ZeRO stage."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from benchmarks.speed.common import Bench, Table
from benchmarks.speed.models import Start, extractor_config
from benchmarks.speed.ranks import clock, on_ranks
from raysum.config.training import DeepSpeedConfig
from raysum.training.engines.base import Engine
from raysum.training.ranks import Ranks
from raysum.training.stepper import Stepper

_ENGINES: dict[str, dict[str, object]] = {
    "DDP": {"engine": "ddp"},
    **{f"ZeRO {s}": {"engine": "deepspeed", "deepspeed": DeepSpeedConfig(zero_stage=s)} for s in (0, 1, 2, 3)},
}


@dataclass(frozen=True)
class _Cost:
    seconds: float
    state_bytes: int
    master_bytes: int
    """The optimizer's own float32 copy of the weights that it updates."""
    last_loss: float


def measure(bench: Bench) -> Iterator[Table]:
    warm_up, steps = (1, 2) if bench.quick else (2, 22 if bench.device == "cpu" else 200)
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        start = Start.write(extractor_config(bench, Path(folder), {"max_steps": steps}))
        by_rank = on_ranks(partial(_costs, start, warm_up), start.config.workers, bench.device)
    ddp = by_rank[0]["DDP"]
    rows = [[f"Engine, {len(by_rank)} workers", "Step", "Against DDP", "Optimizer state a worker", "Master weights"]]
    for name, cost in by_rank[0].items():
        if abs(cost.last_loss / ddp.last_loss - 1) > (1e-3 if bench.device == "cpu" else 0.1):
            raise AssertionError(f"the loss under {name} is {cost.last_loss}, and under DDP {ddp.last_loss}")
        state = max(costs[name].state_bytes for costs in by_rank)
        master = max(costs[name].master_bytes for costs in by_rank)
        times = [f"{1000 * cost.seconds:.0f} ms", f"{cost.seconds / ddp.seconds:.2f}"]
        rows.append([name, *times, f"{state / 1e6:.1f} MB", f"{master / 1e6:.1f} MB"])
    yield rows


def _costs(start: Start, warm_up: int, device: torch.device) -> dict[str, _Cost]:
    ranks = Ranks(device)
    steppers = {name: Stepper(*start.open(), start.config.model_copy(update=u), ranks) for name, u in _ENGINES.items()}
    seconds: dict[str, list[float]] = {name: [] for name in steppers}
    losses = {}
    # The engines take each step in turns, so that a change in the machine's speed hits all.
    for step in range(1, start.config.max_steps + 1):
        for name, stepper in steppers.items():
            started = clock(device)
            result = stepper.take(step, None)
            seconds[name].append(clock(device) - started)
            losses[name] = (ranks.total(result.losses) * stepper.weights).sum().item()
    return {
        name: _Cost(fmean(seconds[name][warm_up:]), *_optimizer_bytes(stepper.engine), losses[name])
        for name, stepper in steppers.items()
    }


def _optimizer_bytes(engine: Engine) -> tuple[int, int]:
    def size(tensors: Iterable[Tensor]) -> int:
        return sum(tensor.nbytes for tensor in tensors)

    state, own = engine.optimizer.state, {id(parameter) for parameter in engine.parameters.values()}
    slots = size(entry[slot] for entry in state.values() for slot in engine.slots if slot in entry)
    return slots, size(weights for weights, entry in state.items() if entry and id(weights) not in own)
