"""A paper's words and word pairs as ROUGE counts them, numbered for array work."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from raysum.text.rouge import stems

END = ""
"""The word that closes every sentence, so that none is empty. Its number is 0."""


class NGrams:
    """A token is one occurrence. Grams are numbered with the distinct words first, and the distinct pairs after."""

    def __init__(self, sentences: Sequence[str]) -> None:
        texts = [[*stems(sentence), END] for sentence in sentences]
        self.stems = list(dict.fromkeys(chain([END], *texts)))
        self._numbers = {stem: number for number, stem in enumerate(self.stems)}
        self.lengths = np.array([len(text) for text in texts], np.int64)
        """Tokens in each sentence, its end included."""
        self.owners = np.repeat(np.arange(len(texts)), self.lengths)
        """Each token's sentence."""
        self.words = np.fromiter(map(self._numbers.__getitem__, chain(*texts)), np.int64, len(self.owners))
        """Each token's gram."""
        following = np.roll(self.words, -1)
        is_pair = (self.words > 0) & (following > 0)
        self._keys, pairs = np.unique(is_pair * (self.words * len(self.stems) + following), return_inverse=True)
        self.pairs = pairs + len(self.stems)
        """The gram of each token and the next. Where either is an end, it is the first pair: two ends."""
        self.halves = np.stack(np.divmod(self._keys, len(self.stems)))
        """(2, pairs): each distinct pair's words."""
        self.count = len(self.stems) + len(self._keys)
        self.is_real = np.ones(self.count, bool)
        self.is_real[[0, len(self.stems)]] = False

    def counts_in(self, text: str) -> np.ndarray:
        """How often each gram occurs in another text."""
        words = np.array([self._numbers.get(stem, -1) for stem in stems(text)], np.int64)
        keys = (words[:-1] * len(self.stems) + words[1:])[(words[:-1] > 0) & (words[1:] > 0)]
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        pairs = places[self._keys[places] == keys] + len(self.stems)
        return np.bincount(np.concatenate([words[words > 0], pairs]), minlength=self.count)

    def numbers_of(self, text: str) -> list[int]:
        """The words of another text, less those that the paper doesn't have."""
        return [self._numbers[stem] for stem in stems(text) if stem in self._numbers]

    def mean_over_words(self, values: np.ndarray) -> np.ndarray:
        """`values` has one for each gram. The result has one for each sentence."""
        return np.bincount(self.owners, (values * self.is_real)[self.words]) / np.maximum(self.lengths - 1, 1)

    def mean_over_pairs(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, (values * self.is_real)[self.pairs]) / np.maximum(self.lengths - 2, 1)
