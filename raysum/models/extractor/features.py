"""What a paper's structure and repetitions say about each sentence, word and word pair.

A "gram" is one of a paper's distinct words or word pairs, as `NGrams` numbers them. Trained models read these columns
by position, so their order and scaling are part of the model format. Each takes time linear in the text's length.
"""

import re
from itertools import groupby

import numpy as np

from raysum.paper import KINDS, Paper
from raysum.text.ngrams import NGrams

SENTENCE_FEATURES = 45
GRAM_FEATURES = 18

_MARKS = tuple(map(re.compile, (r"\d", "%", r"\(", "[=<>±]", "[,;:]")))
# The share of a paper that counts as its opening, and as its ending.
_EDGE = 0.1


def sentence_kinds(paper: Paper) -> np.ndarray:
    return np.repeat([KINDS.index(part.kind) for part in paper.body], [len(part.sentences) for part in paper.body])


def _places(sizes: list[int]) -> list[np.ndarray]:
    """Five measures of each sentence's place in its group, for consecutive groups (say sections) of these sizes."""
    size = np.repeat(sizes, sizes)
    before = np.arange(len(size)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    after = size - 1 - before
    return [before / size, 1 / (1 + before), 1 / (1 + after), np.log1p(before) / 4, np.log1p(after) / 4]


def _counts_by_kind(grams: NGrams, kinds: np.ndarray) -> np.ndarray:
    """How often each gram occurs in each kind of section, as (kinds, grams)."""
    cells = np.tile(kinds[grams.owners] * grams.count, 2) + np.concatenate([grams.words, grams.pairs])
    return np.bincount(cells, minlength=len(KINDS) * grams.count).reshape(len(KINDS), -1) * grams.is_real


def sentence_features(paper: Paper, grams: NGrams) -> np.ndarray:
    """(sentences, SENTENCE_FEATURES). The constants scale each column to about 1, where a network learns best."""
    texts, kinds = [sentence.text for sentence in paper.sentences], sentence_kinds(paper)
    by_kind = _counts_by_kind(grams, kinds)
    counts, title = by_kind.sum(axis=0), grams.counts_in(paper.title)
    tops = [sum(len(part.sentences) for part in run) for _, run in groupby(paper.body, lambda part: part.top_heading)]

    rarity = np.log(1 + len(texts) / np.maximum(counts, 1)) * grams.is_real
    own_norms = np.sqrt(np.bincount(grams.owners, rarity[grams.words] ** 2)) + 1e-6

    def similarity(other: np.ndarray) -> np.ndarray:
        """Each sentence's likeness to a text with these gram counts, as a cosine in which rare words weigh more."""
        weights = (other * rarity)[: len(grams.stems)]
        shared = np.bincount(grams.owners, rarity[grams.words] * weights[grams.words])
        return 3 * shared / (own_norms * (np.linalg.norm(weights) + 1e-6))

    columns = [
        *_places([len(texts)]),
        *_places(tops),
        *_places([len(part.sentences) for part in paper.body]),
        *(kinds == kind for kind in range(len(KINDS))),
        np.log(grams.lengths) - 3,
        *(np.log1p([len(mark.findall(text)) for text in texts]) / 2 for mark in _MARKS),
        *map(similarity, (title, counts, *by_kind)),
        3 * grams.mean_over_pairs(title > 0),
        grams.mean_over_pairs(np.log(np.maximum(counts, 1))),
        grams.mean_over_pairs((by_kind > 0).sum(axis=0) - 1),
        2 * grams.mean_over_pairs(counts > 1),
        2 * grams.mean_over_words(counts == 1),
        np.full(len(texts), np.log(len(texts)) - 5),
        np.full(len(texts), bool(paper.title)),
        np.full(len(texts), (kinds == KINDS.index("conclusion")).any()),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def gram_features(paper: Paper, grams: NGrams, rarity: np.ndarray) -> np.ndarray:
    """(grams, GRAM_FEATURES). `rarity` says for each gram how few other papers have it."""
    by_kind = _counts_by_kind(grams, sentence_kinds(paper))
    counts = by_kind.sum(axis=0)
    tokens = np.concatenate([grams.words, grams.pairs])
    places = np.tile(np.linspace(0, 1, len(grams.words)), 2)
    first, last = np.ones(grams.count), np.zeros(grams.count)
    np.minimum.at(first, tokens, places)
    np.maximum.at(last, tokens, places)
    headings = " . ".join(dict.fromkeys(text for part in paper.body for text in (*part.parents, part.heading)))
    columns = [
        *np.log1p(by_kind),
        np.log1p(counts) - 1,
        np.log1p(counts * 1000 / len(grams.words)),
        counts == 1,
        (by_kind > 0).sum(axis=0) / 3,
        np.log1p(np.bincount(tokens, places < _EDGE, grams.count)),
        np.log1p(np.bincount(tokens, places > 1 - _EDGE, grams.count)),
        2 * first - 1,
        2 * last - 1,
        2 * (grams.counts_in(paper.title) > 0),
        grams.counts_in(headings) > 0,
        rarity,
    ]
    return np.stack(columns, axis=1, dtype=np.float32)
