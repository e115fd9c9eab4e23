"""Beam search over many sources, in batches of similar length and bounded size."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from raysum.config.susie import DecodingConfig
from raysum.models.susie.codec import Codec
from raysum.models.susie.networks.beam import Hypothesis, beam_search
from raysum.models.susie.networks.padding import pad

# The most beams and source tokens that a batch may hold on a CPU. A GPU's batch may hold _GPU_FACTOR times as many.
_BEAMS, _TOKENS = 128, 12_000
_GPU_FACTOR = 4


class Request(NamedTuple):
    source: np.ndarray
    min_length: int
    max_length: int


@torch.no_grad()
def decode(model: Any, codec: Codec, requests: Sequence[Request], config: DecodingConfig) -> list[Hypothesis]:
    device = next(model.parameters()).device
    results: dict[int, Hypothesis] = {}
    for batch in _batches(requests, config.beams, 1 if device.type == "cpu" else _GPU_FACTOR):
        sources, min_lengths, max_lengths = zip(*(requests[index] for index in batch), strict=True)
        found = beam_search(
            model.decoder(*(tensor.to(device) for tensor in pad(sources))),
            min_lengths=min_lengths,
            max_lengths=[min(length, codec.longest_target or length) for length in max_lengths],
            beams=config.beams,
            end=codec.end,
            banned=codec.banned,
            block_ngrams=config.block_ngrams,
        )
        results.update(zip(batch, found, strict=True))
    return [results[index] for index in range(len(requests))]


def _batches(requests: Sequence[Request], beams: int, factor: int) -> Iterator[list[int]]:
    order = sorted(range(len(requests)), key=lambda index: -len(requests[index].source))
    while order:
        size = max(1, min(factor * _BEAMS // beams, factor * _TOKENS // len(requests[order[0]].source)))
        yield order[:size]
        order = order[size:]
