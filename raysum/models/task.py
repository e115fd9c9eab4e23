"""The contract between the training loop and a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from raysum.paper import Budget, Paper, Summary

Example = Mapping[str, np.ndarray]
"""Named one-dimensional arrays. Every example of a task has the same names and dtypes."""


@dataclass(frozen=True)
class Limits:
    """The longest source and target of a truncation stage."""

    source: int
    target: int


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
    """What a new task may draw on."""

    papers: Callable[[], Iterator[Paper]]
    """Streams the training split."""
    open_model: Callable[[str], tuple["Task", nn.Module]]
    """Loads a trained raysum model by folder or URI."""


class Task(ABC):
    """All that differs between models. It holds tokenizers and settings; the weights being trained are passed in.

    A model's pretrained part, if any, is its attribute `pretrained`: it can get a learning rate of its own. Every
    parameter takes part in every forward pass, since ZeRO can't reduce gradients that only some ranks have. A model
    has a method `checkpoint_activations()`, which makes it recompute activations in the backward pass.
    """

    config: Any

    @classmethod
    @abstractmethod
    def create(cls, config: Any, setup: Setup) -> tuple[Self, nn.Module]:
        """A task and the model to start training from. Runs once, on the driver; only this may use the network."""

    @classmethod
    @abstractmethod
    def load(cls, config: Any, folder: Path) -> Self:
        """The inverse of `save`."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that `load` and `empty_model` need, apart from `config`. No pickle."""

    @abstractmethod
    def empty_model(self) -> nn.Module:
        """The architecture, ready for its weights to be loaded."""

    @abstractmethod
    def examples_key(self) -> str:
        """Text that changes whenever `examples` would give something else. It names the cache."""

    @abstractmethod
    def examples(self, paper: Paper) -> list[Example]:
        """The training examples in a labelled paper; there may be none."""

    @abstractmethod
    def example_size(self, example: Example) -> int:
        """Roughly what the example costs, so that batches can be made of similar ones."""

    @abstractmethod
    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        """Pad the examples into a batch, cut to the current truncation stage if there is one."""

    @abstractmethod
    def loss_weights(self) -> dict[str, float]:
        """The loss is the sum over terms of weight * sum / count."""

    @abstractmethod
    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        """One summary a paper. The model is in eval mode, on any device; the papers have a body and no abstract."""

    def summarize_with_scores(
        self, model: nn.Module, papers: Sequence[Paper], budget: Budget
    ) -> list[tuple[Summary, np.ndarray | None]]:
        """With each sentence's extraction probability, if the model has one."""
        return [(summary, None) for summary in self.summarize(model, papers, budget)]
