"""A paper as the word reader's input. The papers of a batch are laid end to end, so there is no padding."""

from collections.abc import Sequence

import numpy as np
import torch

from raysum.models.extractor.features import GRAM_FEATURES, gram_features
from raysum.models.extractor.lexicon import Lexicon
from raysum.models.task import Example
from raysum.paper import Paper
from raysum.text.ngrams import NGrams

_HEADING_WORDS = 4


def word_arrays(paper: Paper, grams: NGrams, lexicon: Lexicon) -> dict[str, np.ndarray]:
    word_ids, pair_ids, rarity = lexicon.look_up(grams)
    headings = np.zeros((len(paper.body), _HEADING_WORDS), np.int32)
    for row, section in zip(headings, paper.body, strict=True):
        ids = word_ids[grams.numbers_of(section.heading)[-_HEADING_WORDS:]]
        row[: len(ids)] = ids
    return {
        "word_ids": word_ids,
        "pair_ids": pair_ids,
        "halves": grams.halves.T.ravel().astype(np.int32),
        "gram_features": gram_features(paper, grams, rarity).ravel().astype(np.float16),
        "words": grams.words.astype(np.int32),
        "pairs": (grams.pairs - len(word_ids)).astype(np.int32),
        "lengths": grams.lengths.astype(np.int32),
        "heading_ids": np.repeat(headings, [len(section.sentences) for section in paper.body], axis=0).ravel(),
    }


def words_then_pairs(papers: Sequence[Example], name: str, dtype: type) -> torch.Tensor:
    """Joins an array with a row for each gram: all papers' words come first, and then all their pairs."""
    rows = [(p[name].reshape(len(p["word_ids"]) + len(p["pair_ids"]), -1), len(p["word_ids"])) for p in papers]
    parts = [values[:words] for values, words in rows] + [values[words:] for values, words in rows]
    return torch.from_numpy(np.concatenate(parts, dtype=dtype))


def pack_words(papers: Sequence[Example]) -> dict[str, torch.Tensor]:
    """The fields of `raysum.models.extractor.word_reader.Words`."""

    def joined(name: str, numbered_by: str | None = None) -> np.ndarray:
        """If the array holds indices into the array `numbered_by`, they are shifted to point into the joined one."""
        starts = np.cumsum([0, *(len(paper[numbered_by]) if numbered_by else 0 for paper in papers)])
        return np.concatenate([paper[name] + start for paper, start in zip(papers, starts, strict=False)])

    lengths = joined("lengths")
    longest = max(len(paper["lengths"]) for paper in papers)
    arrays = {
        "word_ids": joined("word_ids"),
        "pair_ids": joined("pair_ids"),
        "halves": joined("halves", "word_ids").reshape(-1, 2),
        "words": joined("words", "word_ids"),
        "pairs": joined("pairs", "pair_ids"),
        "owners": np.repeat(np.arange(len(lengths)), lengths),
        "lengths": lengths,
        "heading_ids": joined("heading_ids").reshape(-1, _HEADING_WORDS),
        "cells": np.concatenate([np.arange(len(p["lengths"])) + row * longest for row, p in enumerate(papers)]),
    }
    features = words_then_pairs(papers, "gram_features", np.float32).view(-1, GRAM_FEATURES)
    return {name: torch.from_numpy(array) for name, array in arrays.items()} | {"gram_features": features}
