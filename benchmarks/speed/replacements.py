"""Where raysum replaces a part of transformers: the same model and inputs, with our part and with transformers' own.

All of it runs on one thread, and a CPU is timed in process time, so that other work on the machine matters little.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from statistics import median
from time import process_time
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

from benchmarks.speed.common import Bench, Ratio
from benchmarks.speed.models import one_thread, susie_config, untrained_extractor, untrained_susie
from benchmarks.speed.ranks import clock
from raysum.config.extractor import ExtractorConfig
from raysum.config.susie import DecodingConfig
from raysum.models.encoder import pooling
from raysum.models.susie.decoding import Request, decode
from raysum.models.susie.networks import seq2seq

_ROUNDS = 3
_ENCODER = {"encoder": "google/bert_uncased_L-2_H-128_A-2", "pooling": "mean", "feed_forward": 512}
_ENCODER_SETTINGS: dict[str, dict[str, Any]] = {
    "as in cpu.yaml": {"window": 128, "dropout": 0.0},
    "default window and dropout": {},
}
_PAPERS = 4
# The default number of beams and source length, for the four parts of one paper's summary.
_BEAMS, _SOURCE_LENGTH, _PARTS, _PART_LENGTH = 4, 500, 4, 80


def measure(bench: Bench) -> Iterator[Ratio]:
    device = torch.device("cpu" if bench.device == "cpu" else "cuda")
    with one_thread():
        for name, settings in _ENCODER_SETTINGS.items():
            yield from _unpadded(bench, device, name, ExtractorConfig.model_validate(_ENCODER | settings))
        yield _shared_sources(bench, device)


def _unpadded(bench: Bench, device: torch.device, name: str, config: ExtractorConfig) -> Iterator[Ratio]:
    """The whole extractor on one paper at a time, with its windows laid end to end and with them padded."""
    task, model = untrained_extractor(config, bench.corpus)
    papers = bench.corpus.papers("val", 1 if bench.quick else _PAPERS)
    batches = [task.collate(task.examples(paper), None).inputs for paper in papers]
    batches = [{key: values.to(device) for key, values in batch.items()} for batch in batches]
    # Running unpadded changes an encoder's attention function for good, so the peer needs a copy of its own.
    plain = copy.deepcopy(model.to(device))

    def run(network: nn.Module, training: bool) -> Tensor:
        with patch.object(pooling, "can_run_unpadded", lambda _: network is model), torch.set_grad_enabled(training):
            losses = [torch.stack([*network.train(training)(**batch).values()]).sum() for batch in batches]
            if training:
                torch.autograd.backward(losses)
        return torch.stack(losses).detach()

    torch.testing.assert_close(run(model, False), run(plain, False), rtol=1e-4, atol=0)
    for training, work in ((True, "forward and backward"), (False, "inference")):
        sides = [partial(run, network, training) for network in (model, plain)]
        yield _compare(bench, device, f"Unpadded encoder, {name}, {work}", "padded windows", sides, len(batches))


def _shared_sources(bench: Bench, device: torch.device) -> Ratio:
    """Our search on t5-small, with one copy of a source's keys and values for all beams and with one for each."""
    config = susie_config("t5-cpu", bench.quick, {"model.source_length": _SOURCE_LENGTH})
    task, model = untrained_susie(config, bench.corpus)
    with patch.object(seq2seq, "share_sources_between_beams", lambda _: False):
        plain = untrained_susie(config, bench.corpus)[1]
    examples = (example for paper in bench.corpus.papers("val") for example in task.examples(paper))
    sources = [task.collate([example], None).inputs["source"][0].numpy() for example in islice(examples, _PARTS)]
    length = 3 if bench.quick else _PART_LENGTH

    def run(network: nn.Module, length: int) -> list[float]:
        requests = [Request(source, length, length) for source in sources]
        found = decode(network.to(device).eval(), task.codec, requests, DecodingConfig(beams=_BEAMS))
        return [hypothesis.score for hypothesis in found]

    torch.testing.assert_close(run(model, 3), run(plain, 3), rtol=1e-3, atol=1e-5)
    sides = [partial(run, network, length) for network in (model, plain)]
    return _compare(bench, device, "Beams that share their source, t5-small", "a copy for each beam", sides, 1)


def _compare(
    bench: Bench, device: torch.device, stage: str, peer: str, sides: Sequence[Callable[[], object]], papers: int
) -> Ratio:
    """`sides` is ours and then the peer's. They take turns, since a shared machine's speed drifts."""
    now = process_time if device.type == "cpu" else partial(clock, device)

    def milliseconds(side: Callable[[], object]) -> float:
        started = now()
        side()
        return 1000 * (now() - started) / papers

    rounds = [[milliseconds(side) for side in sides] for _ in range(1 if bench.quick else _ROUNDS)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    ratios = [other / own for own, other in rounds]
    against = f"{peer}, {theirs:,.0f} ms (rounds: {min(ratios):.2f} to {max(ratios):.2f})"
    return Ratio(stage, f"{ours:,.0f} ms a paper", against, median(ratios))
