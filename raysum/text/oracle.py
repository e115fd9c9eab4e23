"""The greedy oracle: the sentences that, added one at a time, most raise ROUGE-1 F1 + ROUGE-2 F1."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from raysum.config.prepare import OracleVariant
from raysum.paper import Paper, Sentence
from raysum.text.rouge import stems

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9\s]")


def bertsum_tokens(text: str) -> list[str]:
    return _NOT_ALPHANUMERIC.sub("", text.lower()).split()


class _Overlap:
    """For one n-gram size, the F1 that the summary would have with each sentence added."""

    def __init__(self, grams: np.ndarray, owners: np.ndarray, sentences: int, as_sets: bool) -> None:
        """`owners` is each n-gram's sentence; the reference has the number `sentences`."""
        in_reference = owners == sentences
        # Clipped counts need only the reference's n-grams. Sets need all, to know how large the summary's set is.
        known = np.unique(grams if as_sets else grams[in_reference])
        index = np.searchsorted(known, grams)
        is_known = np.append(known, -1)[index] == grams
        wanted = np.bincount(index[in_reference], minlength=len(known))
        body = is_known & ~in_reference
        pairs, counts = np.unique(owners[body] * len(known) + index[body], return_counts=True)

        self.as_sets = as_sets
        self.sentences = sentences
        self.owner, self.gram = np.divmod(pairs, max(len(known), 1))
        self.counts = counts
        self.unmatched = np.minimum(wanted, 1) if as_sets else wanted
        self.unseen = np.ones(len(known))
        self.lengths: np.ndarray = np.bincount(owners[~in_reference], minlength=sentences)
        self.reference_size = max(int(self.unmatched.sum()), 1)
        self.matched = 0
        self.size = 0

    def f1_with_each(self) -> np.ndarray:
        self.gains = np.bincount(self.owner, np.minimum(self.counts, self.unmatched[self.gram]), self.sentences)
        if self.as_sets:
            self.lengths = np.bincount(self.owner, self.unseen[self.gram], self.sentences)
        precision = (self.matched + self.gains) / np.maximum(self.size + self.lengths, 1)
        recall = (self.matched + self.gains) / self.reference_size
        return 2.0 * (precision * recall / (precision + recall + 1e-8))

    def add(self, sentence: int) -> None:
        self.matched += self.gains[sentence]
        self.size += self.lengths[sentence]
        own = slice(*np.searchsorted(self.owner, (sentence, sentence + 1)))
        grams = self.gram[own]
        self.unmatched[grams] = np.maximum(self.unmatched[grams] - self.counts[own], 0)
        self.unseen[grams] = 0


def greedy_oracle(
    sentences: Sequence[str], reference: str, cap: int, variant: OracleVariant = "rouge", sections: Sequence[str] = ()
) -> list[int]:
    """Indices in the order picked; ties go to the earlier sentence. No bigram spans two body sentences.

    `spread` needs each sentence's section. Of the sections that can still raise the score, it picks only from those
    with the fewest picks.
    """
    if not sentences:
        return []
    as_sets = variant != "rouge"
    tokenize = bertsum_tokens if as_sets else stems
    texts = [*map(tokenize, sentences), tokenize(reference)]
    lengths = list(map(len, texts))
    # A word's id is the place where it first occurs.
    first_place: dict[str, int] = {}
    words = np.fromiter(map(first_place.setdefault, chain.from_iterable(texts), count()), np.int64, sum(lengths))
    owners = np.repeat(np.arange(len(texts)), lengths)
    adjacent = owners[:-1] == owners[1:]
    bigrams = (words[:-1] * len(words) + words[1:])[adjacent]
    overlaps = [
        _Overlap(words, owners, len(sentences), as_sets),
        _Overlap(bigrams, owners[1:][adjacent], len(sentences), as_sets),
    ]

    section_of = np.unique(sections, return_inverse=True)[1] if variant == "spread" else None
    picked: list[int] = []
    best = 0.0
    while len(picked) < cap:
        scores = overlaps[0].f1_with_each() + overlaps[1].f1_with_each()
        scores[picked] = -1
        helpful = scores > best
        if not helpful.any():
            break
        if section_of is not None:
            turns = np.bincount(section_of[picked], minlength=len(sentences))[section_of]
            scores[turns > turns[helpful].min()] = -1
        choice = int(scores.argmax())
        best = scores[choice]
        picked.append(choice)
        for overlap in overlaps:
            overlap.add(choice)
    return picked


def with_oracle_labels(paper: Paper, cap: int, variant: OracleVariant = "rouge") -> Paper:
    sections = [section.top_heading for section in paper.body for _ in section.sentences]
    picked = set(greedy_oracle([s.text for s in paper.sentences], paper.reference, cap, variant, sections))
    place = count()
    body = tuple(
        replace(section, sentences=tuple(Sentence(s.text, next(place) in picked) for s in section.sentences))
        for section in paper.body
    )
    return replace(paper, body=body)
