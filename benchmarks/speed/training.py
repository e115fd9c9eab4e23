"""`train` of the BERT extractor, against a bare loop on the same batches and against padded windows of 512 tokens.

Every side has the same number of one-thread workers. Start-up and the first steps aren't timed.
"""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

import raysum
from benchmarks.speed.common import Bench, Ratio, Table
from benchmarks.speed.models import Start, extractor_config
from benchmarks.speed.ranks import clock, on_ranks
from raysum.config.training import TrainConfig
from raysum.models.encoder import pooling
from raysum.tracking.store import connect
from raysum.training.engines.optimizer import build_optimizer, rate_factor
from raysum.training.sampler import Sampler

_STAGE = "Extractor training through Ray Train"
# The peers use DDP, so its row shows what Ray Train and our loop cost, and the other adds ZeRO's cost to that.
_ENGINES = {"DDP": "ddp", "ZeRO 1": "deepspeed"}
_ROUNDS = 3


@dataclass(frozen=True)
class _Run:
    seconds: float
    """For the timed steps."""
    first_loss: float
    """The mean over the steps before those."""


@dataclass(frozen=True)
class _BareRun(_Run):
    tokens: int
    """In the timed steps, padding aside."""
    positions: int
    """What the encoder was given for those tokens."""


@dataclass(frozen=True)
class _Round:
    bare: _BareRun
    padded: _BareRun
    ours: dict[str, _Run]


def measure(bench: Bench) -> Iterator[Ratio | Table]:
    warm_up, steps = (1, 2) if bench.quick else (10, 50 if bench.device == "cpu" else 1000)
    settings = {"max_steps": steps, "validation.every": steps, "checkpoint.every": steps, "tracking.every": warm_up}
    settings |= {"validation.papers": 2, "tracking.log_model": False}
    with tempfile.TemporaryDirectory(dir=bench.scratch) as name:
        usual = Start.write(extractor_config(bench, Path(name, "usual"), settings))
        wide = Start.write(extractor_config(bench, Path(name, "wide"), settings | {"model.window": 512}))
        # A shared machine's speed drifts, so the sides take turns and each ratio is the median of the rounds'.
        rounds = [_round(bench, settings, usual, wide) for _ in range(1 if bench.quick else _ROUNDS)]
    bare, padded = rounds[0].bare, rounds[0].padded

    def speed(seconds: list[float]) -> str:
        return f"{bare.tokens / median(seconds):,.0f} tokens/s"

    peers = [
        ("a bare DDP loop", [each.bare.seconds for each in rounds]),
        ("padded windows of 512", [each.padded.seconds for each in rounds]),
    ]
    for engine in _ENGINES:
        ours = [each.ours[engine].seconds for each in rounds]
        for peer, theirs in peers:
            ratios = [other / own for other, own in zip(theirs, ours, strict=True)]
            against = f"{peer}, {speed(theirs)} (rounds: {min(ratios):.2f} to {max(ratios):.2f})"
            yield Ratio(f"{_STAGE}, {engine}", speed(ours), against, median(ratios))
    own, other = (1 - run.tokens / run.positions for run in (bare, padded))
    yield [["Padding in the encoder", "With padded windows of 512"], [f"{own:.1%}", f"{other:.1%}"]]


def _round(bench: Bench, settings: dict[str, Any], usual: Start, wide: Start) -> _Round:
    work = partial(_each_bare_loop, [(usual, False), (wide, True)], usual)
    bare, padded = on_ranks(work, usual.config.workers, bench.device)[0]
    with tempfile.TemporaryDirectory(dir=bench.scratch) as name:
        folder = Path(name)
        ours = {
            name: _through_ray(extractor_config(bench, folder / engine, settings | {"engine": engine}), folder)
            for name, engine in _ENGINES.items()
        }
    for engine, run in ours.items():
        if not math.isclose(run.first_loss, bare.first_loss, rel_tol=1e-3 if bench.device == "cpu" else 5e-2):
            raise AssertionError(f"our loss with {engine} is {run.first_loss}, and the bare loop's {bare.first_loss}")
    return _Round(bare, padded, ours)


def _through_ray(config: TrainConfig, folder: Path) -> _Run:
    store = f"sqlite:///{folder / 'mlflow.db'}"
    with patch.dict(os.environ, MLFLOW_TRACKING_URI=store):
        result = raysum.train(config.model_dump(mode="json"))
    minutes, losses = (
        {point.step: point.value for point in connect(store).get_metric_history(result.mlflow_run, key)}
        for key in ("speed/training_minutes", "train/loss")
    )
    warm_up = config.tracking.every
    return _Run(60 * (minutes[config.max_steps] - minutes[warm_up]), losses[warm_up])


def _each_bare_loop(runs: list[tuple[Start, bool]], order: Start, device: torch.device) -> list[_BareRun]:
    sampler = Sampler(order.open()[2].sizes, order.config.batch_size, order.config.seed)
    results = []
    for start, padded in runs:
        with patch.object(pooling, "can_run_unpadded", lambda _: False) if padded else nullcontext():
            results.append(_bare_loop(start, sampler, device))
    return results


def _bare_loop(start: Start, sampler: Sampler, device: torch.device) -> _BareRun:
    """Nothing but the updates: the batches and their global counts are on the device beforehand."""
    config, (task, model, examples) = start.config, start.open()
    rank, count, warm_up = distributed.get_rank(), distributed.get_world_size(), config.tracking.every
    weights, plan = task.loss_weights(), [sampler.batch(step) for step in range(config.max_steps)]
    batches = [task.collate([examples[index] for index in indices[rank::count]], None) for indices in plan]
    inputs = [{name: values.to(device) for name, values in batch.inputs.items()} for batch in batches]
    counts = torch.tensor([[batch.counts[term] for term in weights] for batch in batches], device=device)
    distributed.all_reduce(counts)
    scales = torch.tensor([*weights.values()], device=device) * count / counts

    encoder: Any = model.to(device).pretrained
    encoder.pooler.requires_grad_(False)
    positions: list[int] = []
    encoder.get_input_embeddings().register_forward_pre_hook(lambda _, given: positions.append(given[0].numel()))
    parallel = DistributedDataParallel(model, gradient_as_bucket_view=True)
    optimizer = build_optimizer(model, config.optimizer)
    in_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    losses, started = [], 0.0
    for step in range(config.max_steps):
        if step == warm_up:
            started = clock(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bf16):
            sums = parallel(**inputs[step])
        loss = (torch.stack([sums[term] for term in weights]) * scales[step]).sum()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), config.optimizer.clip)
        for group in optimizer.param_groups:
            group["lr"] = group["peak_lr"] * rate_factor(config.optimizer, step + 1, config.max_steps)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
    seconds = clock(device) - started

    first_loss, tokens = torch.stack(losses[:warm_up]).mean().item(), sum(batch.tokens for batch in batches[warm_up:])
    totals = torch.tensor([first_loss / count, tokens, sum(positions[warm_up:])], dtype=torch.float64, device=device)
    distributed.all_reduce(totals)
    return _BareRun(seconds, totals[0].item(), int(totals[1]), int(totals[2]))
