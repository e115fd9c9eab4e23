"""Per-paper scores first; then means, confidence intervals and paired comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from raysum.paper import Paper, Summary
from raysum.text.numbers import count_numbers
from raysum.text.rouge import METRICS, Protocol, rouge

RESAMPLES = 1000
MEASURES = (*METRICS, "words", "numbers", "unsupported_numbers")


def measure(paper: Paper, summary: Summary, protocol: Protocol = "standard") -> dict[str, float]:
    return {
        **rouge(paper.reference, summary.text, protocol),
        "words": len(summary.text.split()),
        "numbers": count_numbers(summary.text),
        "unsupported_numbers": len(summary.unsupported_numbers),
    }


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class ModelScores:
    model: str
    rouge: dict[str, Estimate]
    words: float
    unsupported_number_rate: float
    """Of the numbers in the summaries, the share that their papers don't contain."""
    difference: dict[str, Estimate] | None
    """This model less the first, paper by paper. None for the first."""


@dataclass(frozen=True)
class Evaluation:
    settings: dict[str, Any]
    models: tuple[ModelScores, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def paired_p_values(differences: np.ndarray, seed: int) -> dict[str, float]:
    """How often swapping the models on random papers gives as large a difference. It holds for few papers too."""
    differences, random = differences[:, : len(METRICS)], np.random.default_rng(seed)
    swapped = np.array([random.choice((-1, 1), len(differences)) @ differences for _ in range(RESAMPLES)])
    as_large = (np.abs(swapped) >= np.abs(differences.sum(axis=0)) - 1e-9).sum(axis=0)
    return dict(zip(METRICS, ((as_large + 1) / (RESAMPLES + 1)).tolist(), strict=True))


def estimate(values: np.ndarray, seed: int) -> dict[str, Estimate]:
    """`values` is (papers, metrics). The same seed draws the same papers for every model."""
    random = np.random.default_rng(seed)
    means = [values[random.integers(len(values), size=len(values))].mean(axis=0) for _ in range(RESAMPLES)]
    low, high = np.percentile(means, (2.5, 97.5), axis=0).tolist()
    return dict(zip(METRICS, map(Estimate, values.mean(axis=0).tolist(), low, high), strict=True))


def compare(results: Sequence[tuple[str, np.ndarray]], settings: Mapping[str, Any]) -> Evaluation:
    """Each model's array is (papers, MEASURES), with the papers in the same order."""
    first = results[0][1][:, : len(METRICS)]
    models = []
    for index, (name, values) in enumerate(results):
        scores = values[:, : len(METRICS)]
        words, numbers, unsupported = values[:, len(METRICS) :].sum(axis=0).tolist()
        difference = estimate(scores - first, settings["seed"]) if index else None
        rate = unsupported / max(numbers, 1)
        models.append(ModelScores(name, estimate(scores, settings["seed"]), words / len(values), rate, difference))
    return Evaluation(dict(settings), tuple(models))
