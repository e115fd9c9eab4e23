"""A trained model or a baseline, behind one interface."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

from raysum.errors import InputError, UsageError
from raysum.models.bundle import Bundle
from raysum.models.task import WithScores
from raysum.paper import Budget, Paper, Summary
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.text.baselines import BASELINES, ORACLE
from raysum.text.language import language_warning

BUILT_IN = "builtin"
BUILT_IN_FOLDER = Location.of(Path(__file__).parents[1] / "models/extractor/builtin")
PAPERS_AT_ONCE = 16

Write = Callable[[Sequence[Paper], Budget], list[WithScores]]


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
            return cls(lambda papers, budget: [(baseline(paper, budget), None) for paper in papers])

        task, network = Bundle.open(model_location(model), settings).require_summarizer().load()

        import torch

        if device == "gpu" and not torch.cuda.is_available():
            raise UsageError("the device is gpu, and PyTorch finds none on this machine")
        network.to("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
        return cls(partial(task.summarize_with_scores, network))

    def summarize(self, paper: Paper, *, words: int | None = None, sentences: int | None = None) -> Summary:
        return next(self.summarize_all([paper], words=words, sentences=sentences))

    def summarize_all(
        self, papers: Iterable[Paper], *, words: int | None = None, sentences: int | None = None
    ) -> Iterator[Summary]:
        """Summaries in the papers' order, made a few at a time."""
        for summary, _ in summarize_with_scores(self, papers, Budget(words, sentences)):
            yield summary


def summarize_with_scores(summarizer: Summarizer, papers: Iterable[Paper], budget: Budget) -> Iterator[WithScores]:
    """With each sentence's extraction probability, if the model has one. Not a method, since those are public."""
    remaining = iter(papers)
    while batch := list(islice(remaining, PAPERS_AT_ONCE)):
        for paper in batch:
            if not paper.sentences:
                raise InputError(paper.id, "no body to summarize")
        results = summarizer._write([paper.without_abstract() for paper in batch], budget)
        for paper, (summary, scores) in zip(batch, results, strict=True):
            warning = language_warning(paper)
            yield replace(summary, notes=(*summary.notes, warning)) if warning else summary, scores


def model_location(model: str | os.PathLike[str]) -> Location:
    # A user's model in a folder of that name comes first: scripts may have named it before there was a built-in one.
    if model == BUILT_IN and not any(Path(BUILT_IN, inner, MODEL.file).exists() for inner in ("", "model")):
        return BUILT_IN_FOLDER
    location = Location.of(model)
    if not location.exists():
        names = ", ".join([BUILT_IN, *BASELINES, ORACLE])
        raise UsageError(f"{model}: no such model folder, and no such baseline ({names})")
    return location
