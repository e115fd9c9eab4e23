"""The contract between the training loop and a kind of model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from raysum.config.model import Limits, ModelConfig
from raysum.paper import Budget, Paper, Summary
from raysum.text.rouge import rouge

if TYPE_CHECKING:
    from torch import Tensor, nn

Example = Mapping[str, np.ndarray]
"""Named one-dimensional arrays. Every example of a task has the same names and dtypes."""

WithScores = tuple[Summary, np.ndarray | None]
"""A summary, and each sentence's extraction probability if the model has one."""

Measured = tuple[dict[str, float], str | None]
"""What validation measured on one paper, and the summary if there is one to show."""


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]
    """Keyword arguments of the model's `forward`, which returns the float32 *sum* of each loss term, by name."""
    counts: dict[str, int]
    """For each loss term, how many items its sum runs over."""
    tokens: int
    """Tokens in the batch, padding aside."""


@dataclass(frozen=True)
class Setup:
    """What `Task.create` may use: the training papers, to build a vocabulary from, and other trained models."""

    papers: Callable[[], Iterator[Paper]]
    """Streams the training split."""
    open_model: Callable[[str], tuple[Task, nn.Module]]
    """Loads a trained raysum model by folder or URI."""


class Task(ABC):
    """Everything that differs between kinds of model, so that one training loop can serve them all.

    A task holds tokenizers and settings. It doesn't hold the network being trained, which is passed to the methods that
    need it. The loop expects three things of that network:

    - A pretrained part, if there is one, is the attribute `pretrained`, so that it can get its own learning rate.
    - Every parameter takes part in every forward pass, since ZeRO can't reduce gradients that only some ranks have.
    - If it can recompute its activations in the backward pass, its method `checkpoint_activations()` turns that on.
    """

    Config: ClassVar[type[ModelConfig]] = ModelConfig
    """The class of the config's `model` block."""
    examples_device: str | None = None
    """Where `examples` runs a network of its own, if it has one. A worker that was given a GPU sets it to "cuda"."""

    def __init__(self, config: Any) -> None:
        self.config = config

    @classmethod
    def create(cls, config: Any, setup: Setup) -> tuple[Self, nn.Module]:
        """A task and the model to start training from.

        This runs once, on the driver, and is the only method that may download anything. Workers call `load` instead.
        """
        task = cls(config)
        return task, task.empty_model()

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        """The inverse of `save`."""
        return cls(config)

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write all that `load` and `empty_model` need, apart from `config`. No pickle."""

    @abstractmethod
    def empty_model(self) -> nn.Module:
        """The architecture, ready for its weights to be loaded."""

    def examples_key(self) -> str:
        """The key under which examples are cached. It must change whenever `examples` would give something else."""
        return self.config.model_dump_json()

    @abstractmethod
    def examples(self, paper: Paper) -> list[Example]:
        """The training examples in a labelled paper; there may be none."""

    def example_size(self, example: Example) -> int:
        """Roughly what the example costs, so that batches can be made of similar ones."""
        return max(map(len, example.values()))

    @abstractmethod
    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        """Pad the examples into a batch, cut to the current truncation stage if there is one."""

    @abstractmethod
    def loss_weights(self) -> dict[str, float]:
        """The loss is the sum over terms of weight * sum / count."""

    @abstractmethod
    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        """A summary of each paper. The model is in eval mode, on any device; the papers have a body and no abstract."""

    def summarize_with_scores(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[WithScores]:
        return [(summary, None) for summary in self.summarize(model, papers, budget)]

    def validate(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Measured]:
        """Measure the model on one rank's share of the validation papers."""
        texts = [summary.text for summary in self.summarize(model, [p.without_abstract() for p in papers], budget)]
        pairs = zip(papers, texts, strict=True)
        return [(rouge(paper.reference, text) | {"words": len(text.split())}, text) for paper, text in pairs]

    def validation_scores(self, measures: Sequence[Mapping[str, float]]) -> dict[str, float]:
        """Sum up what all ranks measured. The model with the highest `score` is the one that is kept."""
        scores = {name: fmean(paper[name] for paper in measures) for name in measures[0]}
        return scores | {"score": (scores["rouge2"] + scores["rougeL"]) / 2}
