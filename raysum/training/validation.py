"""Validation ROUGE, or a role labeller's accuracy, with the papers shared among the ranks."""

from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor, nn

from raysum.config.training import ValidationConfig
from raysum.corpus.store import Corpus
from raysum.evaluation.scores import measure
from raysum.models.task import Task
from raysum.text.rouge import METRICS
from raysum.training.ranks import Ranks

if TYPE_CHECKING:
    from raysum.models.roles.task import RolesTask

_SAMPLES = 5


@dataclass(frozen=True)
class Validation:
    scores: dict[str, float]
    samples: list[dict[str, str]]


def load_trained(model: nn.Module, weights: dict[str, Tensor]) -> None:
    """Unlike `load_state_dict`, this takes the trained parameters only, and tied ones once."""
    with torch.no_grad():
        for name, value in weights.items():
            model.get_parameter(name).copy_(value)


class Validator:
    """Works on a plain float32 copy: exactly what would be published, and no rank waits on another to decode."""

    def __init__(self, task: Task, model: nn.Module, corpus: Corpus, config: ValidationConfig, ranks: Ranks) -> None:
        self.task = task
        self.model = model.eval()
        self.budget = config.budget
        self.ranks = ranks
        numbered = enumerate(corpus.papers("val", config.papers))
        self.papers = {number: paper for number, paper in numbered if number % ranks.count == ranks.rank}

    def run(self, weights: dict[str, Tensor]) -> Validation:
        load_trained(self.model, weights)
        self.model.to(self.ranks.device)
        result = self._label_roles() if self.task.config.task == "roles" else self._summarize()
        self.model.cpu()
        return result

    def _label_roles(self) -> Validation:
        own = [cast("RolesTask", self.task).accuracy(self.model, paper) for paper in self.papers.values()]
        counts = [count for part in self.ranks.gather(own) for count in part]
        right, labelled = map(sum, zip(*counts, strict=True))
        return Validation(dict.fromkeys(("accuracy", "score"), 100 * right / max(labelled, 1)), [])

    def _summarize(self) -> Validation:
        blind = [paper.without_abstract() for paper in self.papers.values()]
        summaries = self.task.summarize(self.model, blind, self.budget) if blind else []
        own = {}
        for (number, paper), summary in zip(self.papers.items(), summaries, strict=True):
            sample = {"id": paper.id, "title": paper.title, "summary": summary.text, "reference": paper.reference}
            own[number] = measure(paper, summary), sample if number < _SAMPLES else None
        results = [result for _, result in sorted(item for part in self.ranks.gather(own) for item in part.items())]
        scores = {name: fmean(measures[name] for measures, _ in results) for name in (*METRICS, "words")}
        scores["score"] = (scores["rouge2"] + scores["rougeL"]) / 2
        return Validation(scores, [sample for _, sample in results if sample])
