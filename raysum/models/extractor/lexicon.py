"""The stems and stem pairs that an extractor has vectors for, with how many training papers hold each."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from raysum.paper import Paper
from raysum.text.ngrams import END, NGrams

_FILE = "lexicon.json"
# One process reads these papers before training starts, and reading more would hardly change which stems are common.
_MOST_PAPERS = 5000
_MOST_STEMS = 10_000
_MOST_PAIRS = 40_000
# The vector of a rarer stem or pair would only memorize the few papers that hold it.
_FEWEST_PAPERS = 8
# An unknown stem is read as its shape: a number of one, two, three or more digits, a code such as "p53", or a word.
_SHAPES = ("<1>", "<2>", "<3>", "<4>", "<code>", "<word>")
_DIGIT = re.compile(r"\d")


def _shape(stem: str) -> str:
    return _SHAPES[min(len(stem), 4) - 1] if stem.isdigit() else "<code>" if _DIGIT.search(stem) else "<word>"


class Lexicon:
    def __init__(self, papers: int, stems: dict[str, int], pairs: list[list[int]]) -> None:
        """`papers` is how many papers were counted, and `stems` maps each stem to how many of them hold it.

        `pairs` is two lists: the pairs' keys in ascending order, and how many papers hold each. A key combines the ids
        of two stems in one number. The first key is 0, and stands for every pair that isn't listed.
        """
        self._content = {"papers": papers, "stems": stems, "pairs": pairs}
        self._ids = {stem: index for index, stem in enumerate(stems)}
        self._pair_keys = np.array(pairs[0], np.int64)
        self._stem_rarity, self._pair_rarity = (
            np.log((1 + papers) / (1 + np.array(held))) / 3 - 1 for held in (list(stems.values()), pairs[1])
        )
        self.sizes = len(stems), len(self._pair_keys)

    @classmethod
    def build(cls, papers: Callable[[], Iterator[Paper]]) -> Self:
        def all_grams() -> Iterator[NGrams]:
            return (NGrams([s.text for s in paper.sentences]) for paper in islice(papers(), _MOST_PAPERS))

        holders = Counter(stem for grams in all_grams() for stem in grams.stems)
        count = holders.pop(END)
        common = {stem: held for stem, held in holders.most_common(_MOST_STEMS) if held >= _FEWEST_PAPERS}
        stems = {END: count, **dict.fromkeys(_SHAPES, 0), **common}
        # A pair's key is made of stem ids, so pairs are counted in a second pass, once the stems are settled.
        words_only = cls(count, stems, [[0], [0]])
        found = [np.unique(words_only._keys(grams, words_only._word_ids(grams))) for grams in all_grams()]
        keys, held = np.unique(np.concatenate(found), return_counts=True)
        kept = np.sort(np.argsort(-held, kind="stable")[:_MOST_PAIRS])
        kept = kept[(held[kept] >= _FEWEST_PAPERS) & (keys[kept] > 0)]
        return cls(count, stems, [[0, *keys[kept].tolist()], [0, *held[kept].tolist()]])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(self._content, separators=(",", ":")), encoding="utf-8")

    def key(self) -> str:
        return hashlib.sha256(json.dumps(self._content).encode()).hexdigest()

    def _word_ids(self, grams: NGrams) -> np.ndarray:
        ids = self._ids
        return np.array([ids[stem] if stem in ids else ids[_shape(stem)] for stem in grams.stems], np.int32)

    def _keys(self, grams: NGrams, word_ids: np.ndarray) -> np.ndarray:
        return word_ids[grams.halves[0]] * len(self._ids) + word_ids[grams.halves[1]]

    def look_up(self, grams: NGrams) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ids of the paper's distinct words, the ids of its distinct pairs, and how rare each of them is."""
        words = self._word_ids(grams)
        keys = self._keys(grams, words)
        places = np.minimum(np.searchsorted(self._pair_keys, keys), len(self._pair_keys) - 1)
        pairs = places * (self._pair_keys[places] == keys)
        return words, pairs.astype(np.int32), np.concatenate([self._stem_rarity[words], self._pair_rarity[pairs]])
