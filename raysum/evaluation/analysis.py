"""The analysis of Sotudeh et al. (2021): where one model does better than another, paper by paper."""

import pickle
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO

import numpy as np

from raysum.paper import KINDS, Paper, Summary
from raysum.text.rouge import METRICS

PLACES = 20
LENGTH_BINS = 5
EXAMPLES = 3


@dataclass(frozen=True)
class Observation:
    """One model on one paper."""

    summary: Summary
    scores: np.ndarray
    """Each sentence's extraction probability. A model that gives none has 1 for its picks and 0 for the rest."""
    oracle_f1: float
    """NaN for a generated summary."""
    reference_words: int
    kinds: np.ndarray
    """(2, KINDS): the sentences of each kind that the model picked, and that the oracle did."""
    places: np.ndarray
    """(3, PLACES): for each part of the paper, the sum of the scores, the oracle's picks, and the sentences."""


def observe(paper: Paper, summary: Summary, scores: np.ndarray | None) -> Observation:
    picks = {(sentence.section, sentence.sentence) for sentence in summary.sentences}
    picked = np.array([(i, j) in picks for i, part in enumerate(paper.body) for j in range(len(part.sentences))])
    oracle = np.array([sentence.oracle for sentence in paper.sentences])
    f1 = 200 * (picked & oracle).sum() / (picked.sum() + oracle.sum()) if picked.any() else np.nan
    oracle_kinds = [section.kind for section in paper.body for sentence in section.sentences if sentence.oracle]
    kinds = [[found.count(kind) for kind in KINDS] for found in ([s.kind for s in summary.sentences], oracle_kinds)]
    scores = picked.astype(float) if scores is None else scores
    place = np.arange(len(oracle)) * PLACES // len(oracle)
    places = [np.bincount(place, weights, PLACES) for weights in (scores, oracle, None)]
    return Observation(summary, scores, f1, len(paper.reference.split()), np.array(kinds), np.array(places))


class Observations:
    """One model on a split. Memory holds a few numbers a paper; the rest waits in `file` until it is asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = array("q")
        self._rows = array("d")
        self.kinds = np.zeros((2, len(KINDS)))
        self.places = np.zeros((3, PLACES))

    def add(self, observation: Observation, measures: Mapping[str, float]) -> None:
        self._offsets.append(self._file.seek(0, 2))
        pickle.dump(observation, self._file)
        self._rows.extend([*(measures[name] for name in METRICS), observation.oracle_f1, observation.reference_words])
        self.kinds += observation.kinds
        self.places += observation.places

    def __getitem__(self, index: int) -> Observation:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)

    @property
    def table(self) -> np.ndarray:
        """(papers, METRICS + 2): ROUGE, then F1 against the oracle and the reference's words."""
        return np.array(self._rows).reshape(-1, len(METRICS) + 2)


@dataclass(frozen=True)
class Outcome:
    name: str
    papers: int
    rouge_difference: float
    f1_difference: float


@dataclass(frozen=True)
class LengthBin:
    fewest_words: int
    most_words: int
    papers: int
    rouge: np.ndarray
    """(2, METRICS): each model's mean scores in this bin."""


class Analysis:
    """Every difference is the second model's figure less the first's."""

    def __init__(self, first: Observations, second: Observations) -> None:
        self.models = first, second
        self._tables = np.stack([first.table, second.table])
        differences = self._tables[1] - self._tables[0]
        # Rounding removes floating-point noise, so that equal scores count as a tie.
        self.rouge_differences = differences[:, :3].mean(axis=1).round(9)
        """RGdiff: each paper's difference in the mean of ROUGE-1, ROUGE-2 and ROUGE-L."""
        self.f1_differences = differences[:, len(METRICS)]
        """Fdiff: each paper's difference in F1 against the oracle's labels."""

    def outcomes(self) -> list[Outcome]:
        signs = np.sign(self.rouge_differences)
        bins = {"IMPROVED": signs > 0, "TIED": signs == 0, "DECLINED": signs < 0, "All": np.ones(len(signs), bool)}
        return [
            Outcome(name, int(own.sum()), _mean(self.rouge_differences[own]), _mean(self.f1_differences[own]))
            for name, own in bins.items()
        ]

    def by_reference_length(self) -> list[LengthBin]:
        """Mean ROUGE in bins of equally many papers, from the shortest references to the longest."""
        words = self._tables[0, :, -1].astype(int)
        bins = np.array_split(np.argsort(words, kind="stable"), min(LENGTH_BINS, len(words)))
        return [
            LengthBin(words[own[0]], words[own[-1]], len(own), self._tables[:, own, : len(METRICS)].mean(axis=1))
            for own in bins
        ]

    def extremes(self, sign: int) -> list[int]:
        """The numbers of the most improved papers; of the most declined, for a `sign` of -1."""
        gains = sign * self.rouge_differences
        return [int(index) for index in np.argsort(-gains, kind="stable")[:EXAMPLES] if gains[index] > 0]


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
