"""Beam search in batches, against the same search on one example at a time.

The weights are those that training starts from. Every part is written to the same length, so they matter little.
"""

import math
from collections.abc import Iterator
from itertools import cycle, islice

import torch

from benchmarks.speed.common import Bench, Ratio
from benchmarks.speed.models import one_thread, susie_config, untrained_susie
from benchmarks.speed.ranks import clock
from raysum.models.susie.decoding import Request, decode

# Configs, with how many parts each writes, and of how many tokens.
_WORK = {"pointer-cpu": (192, 72), "pointer-paper": (24, 120), "t5-cpu": (24, 60)}
# One at a time is too slow for them all, so it takes every sixth part, in order of length.
_PEERS_SHARE = 6


def measure(bench: Bench) -> Iterator[Ratio]:
    with one_thread():
        for name, (parts, length) in _WORK.items():
            yield _compare(bench, name, *((_PEERS_SHARE, 3) if bench.quick else (parts, length)))


def _compare(bench: Bench, name: str, parts: int, length: int) -> Ratio:
    device = torch.device("cpu" if bench.device == "cpu" else "cuda")
    task, model = untrained_susie(susie_config(name, bench.quick), bench.corpus)
    model.to(device).eval()
    examples = (example for paper in bench.corpus.papers("val") for example in task.examples(paper))
    sources = [task.collate([example], None).inputs["source"][0].numpy() for example in islice(cycle(examples), parts)]
    requests = [Request(source, length, length) for source in sorted(sources, key=len)]
    shared = range(_PEERS_SHARE // 2, parts, _PEERS_SHARE)

    def timed(indices: range) -> tuple[float, dict[int, float]]:
        started = clock(device)
        found = decode(model, task.codec, [requests[index] for index in indices], task.config.decoding)
        return clock(device) - started, {index: one.score for index, one in zip(indices, found, strict=True)}

    decode(model, task.codec, [Request(sources[0], 2, 2)], task.config.decoding)
    # Half of the peer's run before ours and half after, since a shared machine's speed drifts.
    alone = [timed(range(index, index + 1)) for index in shared[::2]]
    seconds, scores = timed(range(parts))
    alone += [timed(range(index, index + 1)) for index in shared[1::2]]
    for index, score in (item for _, found in alone for item in found.items()):
        # Scores and not tokens: an untrained model has near ties, which rounding decides.
        if not math.isclose(score, scores[index], rel_tol=1e-2):
            raise AssertionError(f"{name}: a part scores {scores[index]} in a batch and {score} alone")
    ours, peer = seconds / parts, sum(own for own, _ in alone) / len(alone)
    stage = f"Beam search, {name}.yaml"
    return Ratio(stage, f"{1000 * ours:.0f} ms a part", f"one at a time, {1000 * peer:.0f} ms", peer / ours)
