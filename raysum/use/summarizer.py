"""A trained model or a baseline, behind one interface."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self

from raysum.errors import InputError, UsageError
from raysum.paper import Budget, Paper, Summary
from raysum.storage import Location
from raysum.text.baselines import BASELINES, ORACLE
from raysum.text.language import language_warning

PAPERS_AT_ONCE = 16

Write = Callable[[Sequence[Paper], Budget], list[Summary]]


class Summarizer:
    """Make one with `load`."""

    def __init__(self, write: Write) -> None:
        self._write = write

    @classmethod
    def load(
        cls, model: str | os.PathLike[str], *, device: str = "auto", settings: Mapping[str, Any] | None = None
    ) -> Self:
        """`model` is a model's folder or URI, or a baseline's name. `settings` changes how it selects or decodes."""
        if device not in ("auto", "cpu", "gpu"):
            raise UsageError(f"the device is auto, cpu or gpu, not {device!r}")
        if model == ORACLE:
            raise UsageError("the oracle reads the abstract, so it is for `evaluate` only")
        if isinstance(model, str) and model in BASELINES:
            if settings:
                raise UsageError(f"the {model} baseline has no settings")
            baseline = BASELINES[model]
            return cls(lambda papers, budget: [baseline(paper, budget) for paper in papers])

        from raysum.use.bundle import Bundle

        bundle = Bundle.open(model_location(model), settings).require_summarizer()

        import torch

        if device == "gpu" and not torch.cuda.is_available():
            raise UsageError("the device is gpu, and PyTorch finds none on this machine")
        task = bundle.task()
        network = bundle.model(task).to("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
        return cls(partial(task.summarize, network))

    def summarize(self, paper: Paper, *, words: int | None = None, sentences: int | None = None) -> Summary:
        return next(self.summarize_all([paper], words=words, sentences=sentences))

    def summarize_all(
        self, papers: Iterable[Paper], *, words: int | None = None, sentences: int | None = None
    ) -> Iterator[Summary]:
        """Summaries in the papers' order, made a few at a time."""
        budget = Budget(words, sentences)
        remaining = iter(papers)
        while batch := list(islice(remaining, PAPERS_AT_ONCE)):
            for paper in batch:
                if not paper.sentences:
                    raise InputError(paper.id, "no body to summarize")
            summaries = self._write([paper.without_abstract() for paper in batch], budget)
            for paper, summary in zip(batch, summaries, strict=True):
                warning = language_warning(paper)
                yield replace(summary, notes=(*summary.notes, warning)) if warning else summary


def without_body(source: str, paper: Paper) -> InputError:
    return InputError(source, f"{paper.id} has no body to summarize")


def model_location(model: str | os.PathLike[str]) -> Location:
    location = Location.of(model)
    if not location.exists():
        raise UsageError(f"{model}: no such model folder, and no such baseline ({', '.join([*BASELINES, ORACLE])})")
    return location
