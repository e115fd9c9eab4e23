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


def _resampled_means(values: np.ndarray, seed: int) -> np.ndarray:
    """`values` is (papers, metrics). The same seed draws the same papers for every model."""
    random = np.random.default_rng(seed)
    return np.array([values[random.integers(len(values), size=len(values))].mean(axis=0) for _ in range(RESAMPLES)])


def paired_p_values(differences: np.ndarray, seed: int) -> dict[str, float]:
    """How often a resample's mean strays from the observed one by as much as that lies from zero."""
    differences = differences[:, : len(METRICS)]
    observed = differences.mean(axis=0)
    strays = (np.abs(_resampled_means(differences, seed) - observed) >= np.abs(observed)).sum(axis=0)
    return dict(zip(METRICS, ((strays + 1) / (RESAMPLES + 1)).tolist(), strict=True))


def estimate(values: np.ndarray, seed: int) -> dict[str, Estimate]:
    low, high = np.percentile(_resampled_means(values, seed), (2.5, 97.5), axis=0).tolist()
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
