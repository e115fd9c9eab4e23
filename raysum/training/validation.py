"""Validation, with the papers shared among the ranks. The task says what is measured."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import nn

from raysum.config.training import ValidationConfig
from raysum.corpus.store import Corpus
from raysum.models.task import Task
from raysum.paper import Paper
from raysum.training.engines.gathering import with_whole_tensors
from raysum.training.ranks import Ranks
from raysum.training.stepper import Stepper

T = TypeVar("T")
_SAMPLES = 5


def with_plain_model(stepper: Stepper, action: Callable[[nn.Module], T]) -> T:
    """Run `action` on every rank, with the model as it would be published: in float32, and with no engine around it."""
    with torch.no_grad():
        return with_whole_tensors(stepper.engine, lambda fetch: action(stepper.skeleton.filled(stepper.engine, fetch)))


def own_papers(corpus: Corpus, config: ValidationConfig, ranks: Ranks) -> dict[int, Paper]:
    numbered = enumerate(corpus.papers("val", config.papers))
    return {number: paper for number, paper in numbered if number % ranks.count == ranks.rank}


def validate(task: Task, stepper: Stepper, papers: dict[int, Paper]) -> tuple[dict[str, float], list[dict[str, str]]]:
    """The scores over all ranks' papers, and the first few summaries beside their references."""
    budget = stepper.config.validation.budget
    measured = with_plain_model(
        stepper, lambda model: task.validate(model, [*papers.values()], budget) if papers else []
    )
    own = {}
    for (number, paper), (measures, summary) in zip(papers.items(), measured, strict=True):
        sample = {"id": paper.id, "title": paper.title, "summary": summary or "", "reference": paper.reference}
        own[number] = measures, sample if number < _SAMPLES and summary is not None else None
    results = [result for _, result in sorted(item for part in stepper.ranks.gather(own) for item in part.items())]
    return task.validation_scores([found for found, _ in results]), [sample for _, sample in results if sample]
