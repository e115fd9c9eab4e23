import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.tokenizers import DefaultTokenizer

from raysum.text.oracle import greedy_oracle, with_oracle_labels
from tests.support.papers import MARKER, make_paper

WORDS = ["cell", "cells", "Grow", "growing", "the", "of", "p<0.05", "x-ray", "12", "β", "...", "dose"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)
STEMMER = DefaultTokenizer(use_stemmer=True)


def textbook_oracle(sentences, reference, cap, variant):
    def grams(text, n):
        words = re.sub(r"[^a-z0-9 ]", "", text.lower()).split() if variant == "bertsum" else STEMMER.tokenize(text)
        return [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]

    def bag(found):
        return Counter(set(found) if variant == "bertsum" else found)

    def f1(chosen, n):
        summary, wanted = bag([gram for i in chosen for gram in grams(sentences[i], n)]), bag(grams(reference, n))
        shared = (summary & wanted).total()
        precision, recall = shared / max(summary.total(), 1), shared / max(wanted.total(), 1)
        return 2.0 * (precision * recall / (precision + recall + 1e-8))

    chosen, best = [], 0.0
    while len(chosen) < cap:
        pick = None
        for index in range(len(sentences)):
            if index not in chosen and (score := f1([*chosen, index], 1) + f1([*chosen, index], 2)) > best:
                pick, best = index, score
        if pick is None:
            break
        chosen.append(pick)
    return chosen


@pytest.mark.parametrize("variant", ["rouge", "bertsum"])
@settings(max_examples=250)
@given(st.lists(TEXTS, max_size=9), st.lists(TEXTS, max_size=3).map(" ".join), st.integers(1, 6))
def test_the_fast_oracle_equals_the_textbook_one(variant, sentences, reference, cap):
    assert greedy_oracle(sentences, reference, cap, variant) == textbook_oracle(sentences, reference, cap, variant)


def test_labels_land_on_the_sentences_that_the_abstract_repeats():
    sentences = with_oracle_labels(make_paper(4), cap=25).sentences
    assert [s.oracle for s in sentences] == [s.text.lower().startswith(MARKER) for s in sentences]
    assert sum(s.oracle for s in with_oracle_labels(make_paper(4), cap=2).sentences) == 2
