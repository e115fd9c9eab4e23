"""The greedy oracle: the sentences that, added one at a time, most raise ROUGE-1 F1 + ROUGE-2 F1."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from raysum.config.prepare import OracleVariant
from raysum.paper import Paper, Section, Sentence
from raysum.text.rouge import stems

END = 0
"""The number that follows each text's words."""

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9\s]")


def _numbered(texts: Sequence[str], as_bertsum: bool) -> np.ndarray:
    """All the texts as one array of numbers, which are equal where the words are. BERTSUM doesn't stem its words."""
    split = (_NOT_ALPHANUMERIC.sub("", text.lower()).split() if as_bertsum else stems(text) for text in texts)
    words = chain.from_iterable([*own, ""] for own in split)
    return np.fromiter(map({"": END}.setdefault, words, count(END + 1)), np.int64)


class _Overlap:
    """The score that the summary would have with each sentence added.

    The arrays are so short that NumPy's calls cost more than their arithmetic, so unigrams and bigrams share them:
    row `2 * sentence` has a sentence's unigrams, and the next its bigrams. The reference has the last two rows.
    """

    def __init__(self, words: np.ndarray, as_sets: bool) -> None:
        ends = (words == END).nonzero()[0]
        lengths = ends - np.append(-1, ends[:-1])
        row = np.arange(0, 2 * len(ends), 2).repeat(lengths)
        # Clipped counts need only the reference's words. Sets need all, to know how large the summary's set is.
        known = np.unique(words if as_sets else words[ends[-2] :])
        renumbered = np.zeros(words.max() + 1, np.int32)
        renumbered[known] = np.arange(len(known))
        words = renumbered[words].astype(np.int64)
        is_known = words != END
        unigrams, bigrams = is_known.nonzero()[0], (is_known[:-1] & is_known[1:]).nonzero()[0]
        pairs = words[bigrams] * len(known) + words[bigrams + 1]
        known_pairs = np.unique(pairs if as_sets else pairs[bigrams > ends[-2]])
        pair_ids = known_pairs.searchsorted(pairs)
        is_known = np.append(known_pairs, -1)[pair_ids] == pairs

        grams = len(known) + len(known_pairs)
        unigram_cells = row[unigrams] * grams + words[unigrams]
        bigram_cells = ((row[bigrams] + 1) * grams + len(known) + pair_ids)[is_known]
        cells, counts = np.unique(np.concatenate((unigram_cells, bigram_cells)), return_counts=True)
        self.rows = 2 * len(ends)
        row = cells // grams
        self.gram = cells - row * grams
        self.bin = (row & 1) * len(ends) + (row >> 1)
        self.counts = np.ones(len(cells)) if as_sets else counts.astype(float)
        self.starts = row.searchsorted(np.arange(0, self.rows + 1, 2)).tolist()

        reference = slice(self.starts[-2], None)
        self.unmatched = np.zeros(grams)
        self.unmatched[self.gram[reference]] = self.counts[reference]
        self.unseen = np.ones(grams) if as_sets else None
        self.lengths = self._sums(self.counts) if as_sets else np.maximum(lengths - [[1.0], [2.0]], 0)
        self.reference_size = np.maximum(self.lengths[:, -1:], 1)
        self.matched = np.zeros((2, 1))
        self.size = np.zeros((2, 1))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """By n-gram size, then by sentence."""
        return np.bincount(self.bin, values, self.rows).reshape(2, -1)

    def half_scores(self) -> np.ndarray:
        self.matched_with = self._sums(np.minimum(self.counts, self.unmatched[self.gram])) + self.matched
        if self.unseen is not None:
            self.lengths = self._sums(self.unseen[self.gram])
        self.size_with = self.lengths + self.size
        precision = self.matched_with / np.maximum(self.size_with, 1.0)
        recall = self.matched_with / self.reference_size
        halves = precision * recall / (precision + recall + 1e-8)
        return halves[0, :-1] + halves[1, :-1]

    def add(self, sentence: int) -> None:
        self.matched = self.matched_with[:, sentence, None]
        self.size = self.size_with[:, sentence, None]
        own = slice(self.starts[sentence], self.starts[sentence + 1])
        grams = self.gram[own]
        self.unmatched[grams] = np.maximum(self.unmatched[grams] - self.counts[own], 0.0)
        if self.unseen is not None:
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
    overlap = _Overlap(_numbered([*sentences, reference], as_sets), as_sets)
    section_of = np.unique(sections, return_inverse=True)[1] if variant == "spread" else None
    picked: list[int] = []
    is_picked = np.zeros(len(sentences), bool)
    best = 0.0
    while len(picked) < cap:
        scores = overlap.half_scores()
        scores[is_picked] = -1
        if section_of is not None and (helpful := scores > best).any():
            turns = np.bincount(section_of[is_picked], minlength=len(sentences))[section_of]
            scores[turns > turns[helpful].min()] = -1
        choice = int(scores.argmax())
        if scores[choice] <= best:
            break
        best = scores[choice]
        picked.append(choice)
        is_picked[choice] = True
        overlap.add(choice)
    return picked


def with_oracle_labels(paper: Paper, cap: int, variant: OracleVariant = "rouge") -> Paper:
    sentences = paper.sentences
    sections = [part.top_heading for part in paper.body for _ in part.sentences] if variant == "spread" else ()
    picked = greedy_oracle([s.text for s in sentences], paper.reference, cap, variant, sections)
    # Most sentences have no label and get none, so they needn't be made again.
    sentences = [Sentence(s.text) if s.oracle or s.role else s for s in sentences]
    for place in picked:
        sentences[place] = Sentence(sentences[place].text, True)
    body, start = [], 0
    for part in paper.body:
        own = tuple(sentences[start : start + len(part.sentences)])
        body.append(Section(part.heading, part.kind, own, part.parents))
        start += len(own)
    return replace(paper, body=tuple(body))
