"""Per-paper scores first; then means, confidence intervals and paired comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from raysum import plugins
from raysum.errors import RaysumError, UsageError, first_line
from raysum.paper import Paper, Summary
from raysum.text.numbers import count_numbers
from raysum.text.rouge import METRICS, Protocol, rouge

RESAMPLES = 1000
_COUNTS = ("words", "numbers", "unsupported_numbers")


def rouge_scores(paper: Paper, summary: Summary, protocol: Protocol) -> dict[str, float]:
    return rouge(paper.reference, summary.text, protocol)


def measure(paper: Paper, summary: Summary, protocol: Protocol = "standard") -> dict[str, float]:
    """The scores of every installed metric, and the summary's counts."""
    sizes = len(summary.text.split()), count_numbers(summary.text), len(summary.unsupported_numbers)
    counts = dict(zip(_COUNTS, sizes, strict=True))
    scores: dict[str, float] = {}
    for name in plugins.installed(plugins.METRICS):
        metric = plugins.load(plugins.METRICS, name)
        try:
            found = {key: float(value) for key, value in metric(paper, summary, protocol).items()}
        except Exception as error:  # Another package's metric can fail in any way.
            raise RaysumError(f"the metric {name!r} failed on {paper.id}: {first_line(error)}") from None
        if taken := found.keys() & {*scores, *counts}:
            raise UsageError(f"the metric {name!r} gives {min(taken)!r}, which is the name of another score")
        scores |= found
    return scores | counts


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
    metrics: dict[str, Estimate] = field(default_factory=dict)
    """The scores of the metrics that other packages add."""


@dataclass(frozen=True)
class Evaluation:
    settings: dict[str, Any]
    models: tuple[ModelScores, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def paired_p_values(differences: np.ndarray, seed: int) -> dict[str, float]:
    """A permutation test, valid even for few papers: how often does swapping the models at random give such a gap?"""
    differences, random = differences[:, : len(METRICS)], np.random.default_rng(seed)
    swapped = np.array([random.choice((-1, 1), len(differences)) @ differences for _ in range(RESAMPLES)])
    as_large = (np.abs(swapped) >= np.abs(differences.sum(axis=0)) - 1e-9).sum(axis=0)
    return dict(zip(METRICS, ((as_large + 1) / (RESAMPLES + 1)).tolist(), strict=True))


def estimate(values: np.ndarray, seed: int, names: Sequence[str] = METRICS) -> dict[str, Estimate]:
    """`values` is (papers, names). The same seed draws the same papers for every model."""
    random = np.random.default_rng(seed)
    means = [values[random.integers(len(values), size=len(values))].mean(axis=0) for _ in range(RESAMPLES)]
    low, high = np.percentile(means, (2.5, 97.5), axis=0).tolist()
    return dict(zip(names, map(Estimate, values.mean(axis=0).tolist(), low, high), strict=True))


def compare(results: Sequence[tuple[str, Mapping[str, Sequence[float]]]], settings: Mapping[str, Any]) -> Evaluation:
    """Each model has a column for each key of `measure`, with the papers in the same order."""
    names = list(dict.fromkeys([*METRICS, *(key for _, columns in results for key in columns if key not in _COUNTS)]))
    if lacking := [key for key in names for _, columns in results if len(columns[key]) != len(columns["words"])]:
        raise RaysumError(f"a metric gave {lacking[0]!r} for some summaries only")
    tables = [np.column_stack([columns[key] for key in names]) for _, columns in results]
    models = []
    for (name, columns), table in zip(results, tables, strict=True):
        others = estimate(table, settings["seed"], names)
        rouges = {key: others.pop(key) for key in METRICS}
        difference = None if table is tables[0] else estimate(table - tables[0], settings["seed"], names)
        words, numbers, unsupported = (sum(columns[key]) for key in _COUNTS)
        models.append(ModelScores(name, rouges, words / len(table), unsupported / max(numbers, 1), difference, others))
    return Evaluation(dict(settings), tuple(models))
