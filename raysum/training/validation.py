"""Validation, with the papers shared among the ranks. The task says what is measured."""

import torch
from torch import Tensor, nn

from raysum.config.training import ValidationConfig
from raysum.corpus.store import Corpus
from raysum.models.task import Task
from raysum.training.ranks import Ranks

_SAMPLES = 5


def load_trained(model: nn.Module, weights: dict[str, Tensor]) -> None:
    """`load_state_dict` won't do, since the weights leave out frozen parameters and name tied ones only once."""
    with torch.no_grad():
        for name, value in weights.items():
            model.get_parameter(name).copy_(value)


class Validator:
    """It scores a plain float32 copy, which is exactly what would be published and needs no other rank to decode."""

    def __init__(self, task: Task, model: nn.Module, corpus: Corpus, config: ValidationConfig, ranks: Ranks) -> None:
        self.task, self.model, self.budget, self.ranks = task, model.eval(), config.budget, ranks
        numbered = enumerate(corpus.papers("val", config.papers))
        self.papers = {number: paper for number, paper in numbered if number % ranks.count == ranks.rank}

    def run(self, weights: dict[str, Tensor]) -> tuple[dict[str, float], list[dict[str, str]]]:
        """The scores, and the first few summaries beside their references."""
        load_trained(self.model, weights)
        papers = list(self.papers.values())
        measured = self.task.validate(self.model.to(self.ranks.device), papers, self.budget) if papers else []
        self.model.cpu()
        own = {}
        for (number, paper), (measures, summary) in zip(self.papers.items(), measured, strict=True):
            sample = {"id": paper.id, "title": paper.title, "summary": summary or "", "reference": paper.reference}
            own[number] = measures, sample if number < _SAMPLES and summary is not None else None
        results = [result for _, result in sorted(item for part in self.ranks.gather(own) for item in part.items())]
        return self.task.validation_scores([found for found, _ in results]), [sample for _, sample in results if sample]
