"""Summarizing and scoring a corpus on Ray Data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from raysum.corpus.store import Slice
from raysum.distributed.capacity import uses_gpu
from raysum.distributed.fanout import map_items, map_with_setup
from raysum.paper import Budget, Summary
from raysum.text.baselines import BASELINES, ORACLE, oracle
from raysum.text.rouge import Protocol
from raysum.use.evaluation import measure
from raysum.use.summarizer import Summarizer

Scored = tuple[Summary, dict[str, float]]


def _scorer(
    model: str, settings: Mapping[str, Any], budget: Budget, protocol: Protocol, gpu: bool
) -> Callable[[Slice], list[Scored]]:
    summarizer = None if model == ORACLE else Summarizer.load(model, device="gpu" if gpu else "cpu", settings=settings)

    def score(part: Slice) -> list[Scored]:
        papers = part.papers()
        summaries: Iterator[Summary] = map(oracle, papers)
        if summarizer:
            summaries = summarizer.summarize_all(papers, words=budget.words, sentences=budget.sentences)
        return [(summary, measure(paper, summary, protocol)) for paper, summary in zip(papers, summaries, strict=True)]

    return score


def score_papers(
    model: str, settings: Mapping[str, Any], parts: Sequence[Slice], budget: Budget, protocol: Protocol, device: str
) -> Iterator[Scored]:
    """`model` is a baseline's name or a bundle's URI. Results stream back in corpus order."""
    if model == ORACLE or model in BASELINES:
        results = map_items(lambda part: _scorer(model, {}, budget, protocol, False)(part), parts)
    else:
        gpu = uses_gpu(device)
        results = map_with_setup(partial(_scorer, model, settings, budget, protocol, gpu), parts, gpu)
    for scored in results:
        yield from scored
