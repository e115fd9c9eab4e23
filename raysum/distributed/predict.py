"""Summarizing and scoring a corpus on Ray Data."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from raysum.corpus.store import Slice
from raysum.distributed.capacity import uses_gpu
from raysum.distributed.fanout import map_items, map_with_setup
from raysum.evaluation.analysis import Observation, observe
from raysum.evaluation.scores import measure
from raysum.inference.summarizer import Summarizer, WithScores, summarize_with_scores
from raysum.paper import Budget, Summary
from raysum.text.baselines import BASELINES, ORACLE, oracle
from raysum.text.rouge import Protocol

Scored = tuple[Summary, dict[str, float], Observation | None]


@dataclass(frozen=True)
class Scoring:
    budget: Budget
    protocol: Protocol
    observed: bool
    """Whether to gather what the analysis needs."""


def _scorer(model: str, settings: Mapping[str, Any], how: Scoring, gpu: bool) -> Callable[[Slice], list[Scored]]:
    summarizer = None if model == ORACLE else Summarizer.load(model, device="gpu" if gpu else "cpu", settings=settings)

    def score(part: Slice) -> list[Scored]:
        papers = part.papers()
        results: Iterable[WithScores] = ((oracle(paper), None) for paper in papers)
        if summarizer:
            results = summarize_with_scores(summarizer, papers, how.budget)
        return [
            (summary, measure(paper, summary, how.protocol), observe(paper, summary, scores) if how.observed else None)
            for paper, (summary, scores) in zip(papers, results, strict=True)
        ]

    return score


def score_papers(
    model: str, settings: Mapping[str, Any], parts: Sequence[Slice], how: Scoring, device: str
) -> Iterator[Scored]:
    """`model` is a baseline's name, the built-in model's, or a bundle's URI. Results stream back in corpus order."""
    if model == ORACLE or model in BASELINES:
        results = map_items(lambda part: _scorer(model, {}, how, False)(part), parts)
    else:
        gpu = uses_gpu(device)
        results = map_with_setup(partial(_scorer, model, settings, how, gpu), parts, gpu)
    for scored in results:
        yield from scored
