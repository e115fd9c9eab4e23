"""A pointer-generator's training step, against a plain one that builds the extended distribution at every word."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.speed.common import Bench, Ratio
from benchmarks.speed.models import susie_config, untrained_susie
from benchmarks.speed.ranks import clock, on_ranks
from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.models.susie.networks.padding import source_mask
from raysum.models.susie.networks.pointer import START, UNKNOWN
from raysum.training.engines.optimizer import build_optimizer
from raysum.training.sampler import Sampler

# Configs, and how many steps of each are timed on a CPU.
_STEPS = {"pointer-paper": 2, "pointer-cpu": 10}


def plain_losses(
    model: Any, source: Tensor, source_lengths: Tensor, target: Tensor, positions: Tensor
) -> dict[str, Tensor]:
    """As See et al.'s code has it: the whole batch, a word at a time, and nothing but autograd. The encoder is ours."""
    mask, decoder = source_mask(source, source_lengths), model.recurrence
    keys, states, hidden, cell = model.encoder(model.embed(source), mask)
    words = model.embed(functional.pad(target[:, :-1], (1, 0), value=START))
    is_writable = (target < model.vocabulary) | (target[:, :, None] == source[:, None]).any(dim=2)
    wanted = target.where(is_writable, UNKNOWN)
    extra_words = max(0, int(source.max()) + 1 - model.vocabulary)
    context = torch.zeros_like(states[:, 0])
    probabilities = []
    for step, word in enumerate(words.unbind(dim=1)):
        mixed = functional.linear(torch.cat([word, context], dim=1), decoder.input_weight, decoder.input_bias)
        hidden, cell = torch.lstm_cell(
            mixed, (hidden, cell), decoder.word_weight, decoder.state_weight, decoder.word_bias, decoder.state_bias
        )
        query = functional.linear(torch.cat([cell, hidden], dim=1), decoder.query_weight, decoder.query_bias)
        scores = (keys + query[:, None]).tanh() @ decoder.score_weight
        attention = scores.masked_fill(~mask, -torch.inf).softmax(dim=1)
        context = (attention[:, None] @ states)[:, 0]
        logits = functional.linear(model.mixed(hidden, context), model.output.weight, model.output.bias)
        gate = model.gate_logit(mixed, hidden, cell, context).sigmoid()
        extended = functional.pad(gate * logits.softmax(dim=1), (0, extra_words))
        extended = extended.scatter_add(1, source, (1 - gate) * attention)
        probabilities.append(extended.gather(1, wanted[:, step, None]))
    return {"tokens": -torch.cat(probabilities, dim=1)[positions.unbind(dim=1)].log().sum()}


@dataclass(frozen=True)
class _Cost:
    seconds: float
    peak_bytes: int
    """Of all tensors: weights, optimizer state, gradients and activations."""


def measure(bench: Bench) -> Iterator[Ratio]:
    steps = {name: 1 if bench.quick else n if bench.device == "cpu" else 20 for name, n in _STEPS.items()}
    runs = [(susie_config(name, bench.quick), count) for name, count in steps.items()]
    (costs,) = on_ranks(partial(_compare_each, runs, bench.corpus), 1, bench.device)
    for name, (ours, plain) in zip(steps, costs, strict=True):
        stage, peer = f"Pointer-generator step, {name}.yaml", "a plain step-by-step version"
        yield Ratio(stage, f"{ours.seconds:.3f} s", f"{peer}, {plain.seconds:.3f} s", plain.seconds / ours.seconds)
        own, other = (f"{cost.peak_bytes / 1e6:,.0f} MB" for cost in (ours, plain))
        yield Ratio(f"{stage}, memory", own, f"{peer}, {other}", ours.peak_bytes / plain.peak_bytes)


def _compare_each(runs: list[tuple[TrainConfig, int]], corpus: Corpus, device: torch.device) -> list[list[_Cost]]:
    return [_compare(config, steps, corpus, device) for config, steps in runs]


def _compare(config: TrainConfig, steps: int, corpus: Corpus, device: torch.device) -> list[_Cost]:
    """Ours, then the plain one. Both are in float32, and include clipping and the update."""
    task, model = untrained_susie(config, corpus)
    examples = [example for paper in corpus.papers("val", 100) for example in task.examples(paper)]
    sampler = Sampler(np.array([task.example_size(example) for example in examples]), config.batch_size, config.seed)
    batches = [task.collate([examples[index] for index in sampler.batch(step)], None) for step in range(steps)]
    inputs = [{name: values.to(device) for name, values in batch.inputs.items()} for batch in batches]
    optimizer = build_optimizer(model.to(device), config.optimizer)
    # At a rate of zero the update costs the same, and both sides meet the same weights.
    for group in optimizer.param_groups:
        group["lr"] = 0.0
    sides: list[Callable[..., dict[str, Tensor]]] = [model, partial(plain_losses, model)]
    results: dict[int, Tensor] = {}

    def take(side: int, batch: dict[str, Tensor]) -> None:
        loss = sides[side](**batch)["tokens"] / len(batch["positions"])
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), config.optimizer.clip)
        optimizer.step()
        optimizer.zero_grad()
        results[side] = torch.stack([loss.detach(), norm])

    # These steps are also the warm-up.
    largest = max(inputs, key=lambda batch: batch["source"].numel() * batch["target"].size(1))
    peaks = [_peak_bytes(partial(take, side, largest), optimizer, device) for side in (0, 1)]
    seconds = [0.0, 0.0]
    for batch in inputs:
        for side in (0, 1):
            started = clock(device)
            take(side, batch)
            seconds[side] += clock(device) - started
        torch.testing.assert_close(results[0], results[1], rtol=5e-3, atol=0)
    return [_Cost(total / steps, peak) for total, peak in zip(seconds, peaks, strict=True)]


def _peak_bytes(work: Callable[[], None], optimizer: torch.optim.Optimizer, device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        work()
        return torch.cuda.max_memory_allocated(device)
    # An optimizer makes its state at its first step, which must not count on one side alone.
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    for weight in weights:
        weight.grad = torch.zeros_like(weight)
    optimizer.step()
    optimizer.zero_grad()
    held = sum(tensor.nbytes for weight in weights for tensor in (weight, *optimizer.state[weight].values()))
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        work()
    results: Any = profile.kineto_results
    changes = sorted((event.start_ns(), event.nbytes()) for event in results.events() if event.name() == "[memory]")
    return held + int(np.cumsum([size for _, size in changes]).max())
