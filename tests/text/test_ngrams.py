from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from raysum.models.extractor.worth import ExpectedMatches
from raysum.text.ngrams import NGrams
from raysum.text.rouge import stems

TEXT = st.lists(st.sampled_from(["run", "running", "cats", "the", "0.5", "é", "—"]), max_size=9).map(" ".join)


def grams_of(text):
    return [*((stem,) for stem in stems(text)), *pairwise(stems(text))]


@given(st.lists(TEXT, min_size=1, max_size=6), TEXT)
def test_counts_are_those_of_a_plain_counter(sentences, other):
    grams = NGrams(sentences)
    names = [(stem,) for stem in grams.stems] + [(grams.stems[a], grams.stems[b]) for a, b in grams.halves.T]
    found = {
        name: count for name, count, real in zip(names, grams.counts_in(other), grams.is_real, strict=True) if real
    }
    wanted = Counter(grams_of(other))
    assert found == {name: wanted[name] for sentence in sentences for name in grams_of(sentence)}


def test_with_certain_counts_the_expected_matches_are_rouges():
    sentences = ["the cat sat on the mat", "the dog sat on the cat", "birds fly over it"]
    abstract = "the cat sat on the dog and the mat"
    grams = NGrams(sentences)
    certain = np.stack([200 * np.log(grams.counts_in(abstract) + 0.5), np.full(grams.count, 200)], axis=1)
    worth = ExpectedMatches(grams, np.arange(3), certain, (grams.lengths - 1) / 1.08, most=1)

    def matches(picks):
        # A word that matches nothing keeps pairs from spanning two sentences.
        scores = RougeScorer(["rouge1", "rouge2"]).score(abstract, " qq ".join(sentences[i] for i in picks))
        return 9 * scores["rouge1"].recall + 2.5 * 8 * scores["rouge2"].recall

    assert worth.after([]) == pytest.approx([matches([i]) for i in range(3)], abs=1e-3)
    assert worth.after([0])[1:] == pytest.approx([matches([0, i]) - matches([0]) for i in (1, 2)], abs=1e-3)
