"""What each sentence would add to a summary, given the sentences that are already in it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from raysum.text.ngrams import NGrams

# These four were chosen on validation papers.
_PAIR_WEIGHT = 2.5  # A matching pair is worth this many matching words.
_TOKEN_PRICE = 0.4  # Each ROUGE token beyond the usual number costs this many matches.
_PAIRS_KEPT = 0.3  # A long abstract takes over the body's pairs at this share of the rate for words.
_LONG_SLOPE = 3  # The slope, as in `CountHead`, of the counts in a long abstract.

_TOKENS_A_WORD = 1.08  # The usual number of ROUGE tokens for each word that the budget counts.
_LARGEST_COUNT = 24  # A gram's expected count is summed up to this many uses.


class Worth(ABC):
    """A way to value the `candidates`, which are indices of the paper's sentences.

    The methods take picks as positions in `candidates`, and return one value for each candidate. The private arrays
    have an entry for each token, which is one use of a word or pair in a candidate.
    """

    def __init__(self, grams: NGrams, candidates: np.ndarray) -> None:
        place = np.full(len(grams.lengths), -1)
        place[candidates] = np.arange(len(candidates))
        owners, tokens = np.tile(place[grams.owners], 2), np.concatenate([grams.words, grams.pairs])
        kept = grams.is_real[tokens] & (owners >= 0)
        keys = np.sort(owners[kept] * grams.count + tokens[kept])
        self._owners, self._grams = np.divmod(keys, grams.count)
        self._is_pair = self._grams >= len(grams.stems)
        self._earlier_in_sentence = np.arange(len(keys)) - np.searchsorted(keys, keys)
        self._sizes = len(candidates), grams.count

    def _by_sentence(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._owners, values, self._sizes[0])

    def _said(self, picked: Sequence[int]) -> np.ndarray:
        """For each token, how often the picks hold its gram."""
        is_picked = np.zeros(self._sizes[0], bool)
        is_picked[list(picked)] = True
        return np.bincount(self._grams[is_picked[self._owners]], minlength=self._sizes[1])[self._grams]

    def new_share(self, picked: Sequence[int]) -> np.ndarray:
        """The share of each candidate's word pairs that no pick has."""
        pairs = self._by_sentence(self._is_pair)
        return 1 - self._by_sentence(self._is_pair & (self._said(picked) > 0)) / np.maximum(pairs, 1)

    @abstractmethod
    def after(self, picked: Sequence[int]) -> np.ndarray:
        """What each candidate would add to a summary that already holds these picks."""


class Scores(Worth):
    """Each word is worth its sentence's score, times the sentence's share of new word pairs if `discounted`."""

    def __init__(self, grams: NGrams, candidates: np.ndarray, totals: np.ndarray, discounted: bool) -> None:
        super().__init__(grams, candidates)
        self._totals = totals[candidates]
        self._discounted = discounted

    def after(self, picked: Sequence[int]) -> np.ndarray:
        return self._totals * self.new_share(picked) if self._discounted else self._totals


class ExpectedMatches(Worth):
    """The ROUGE-1 and ROUGE-2 matches that a sentence is expected to add.

    The k-th use of a gram in the summary is a match if the abstract uses it at least k times, and `counts` gives the
    chance of that. A summary that is longer than the abstract would run out of matches to aim for. So it is also
    matched against an imagined "long abstract": the predicted one, filled up to the budget with the body's grams, each
    in proportion to how often the body uses it.
    """

    def __init__(self, grams: NGrams, candidates: np.ndarray, counts: np.ndarray, words: np.ndarray, most: int) -> None:
        """`words` is each sentence's length as the budget counts it, and `most` the budget."""
        super().__init__(grams, candidates)
        means = _chance(counts[:, :1], counts[:, 1:], np.arange(1, _LARGEST_COUNT + 1)).sum(axis=1)
        spare = max(most - float(means[1 : len(grams.stems)].sum()), 0)
        shares = np.bincount(np.concatenate([grams.words, grams.pairs]))[self._grams] / len(grams.words)
        long_means = means[self._grams] + spare * shares * np.where(self._is_pair, _PAIRS_KEPT, 1)
        self._long_level = _LONG_SLOPE * np.log(long_means + 1e-9, dtype=np.float32)
        self._long_share = spare / most
        self._level, self._slope = counts[self._grams].T
        self._weights = np.where(self._is_pair, _PAIR_WEIGHT, 1)
        # The budget counts "0.05" as one word, and ROUGE as two tokens, each of which lowers the precision.
        self._price = _TOKEN_PRICE * (grams.lengths - 1 - _TOKENS_A_WORD * words)[candidates]

    def after(self, picked: Sequence[int]) -> np.ndarray:
        uses = self._said(picked) + self._earlier_in_sentence + 1
        chance = (1 - self._long_share) * _chance(self._level, self._slope, uses)
        chance += self._long_share * _chance(self._long_level, _LONG_SLOPE, uses - 0.5)
        return self._by_sentence(self._weights * chance) - self._price


def _chance(level: np.ndarray, slope: np.ndarray | int, at_least: np.ndarray) -> np.ndarray:
    """The probability of at least so many uses. The sigmoid is written with tanh, which can't overflow."""
    return (1 + np.tanh((level - slope * np.log(at_least, dtype=np.float32)) / 2)) / 2
