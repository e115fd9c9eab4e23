import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.tokenizers import DefaultTokenizer

from raysum.paper import Paper, Section, Sentence
from raysum.text.oracle import greedy_oracle, with_oracle_labels
from tests.support.papers import MARKER, make_paper
from tests.support.papers import WORDS as SYLLABLES

WORDS = ["cell", "cells", "Grow", "growing", "the", "of", "p<0.05", "x-ray", "12", "β", "...", "dose"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)
STEMMER = DefaultTokenizer(use_stemmer=True)


def textbook_oracle(sentences, reference, cap, variant, sections):
    def grams(text, n):
        words = re.sub(r"[^a-z0-9 ]", "", text.lower()).split() if variant != "rouge" else STEMMER.tokenize(text)
        return [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]

    def bag(found):
        return Counter(set(found) if variant != "rouge" else found)

    def f1(chosen, n):
        summary, wanted = bag([gram for i in chosen for gram in grams(sentences[i], n)]), bag(grams(reference, n))
        shared = (summary & wanted).total()
        precision, recall = shared / max(summary.total(), 1), shared / max(wanted.total(), 1)
        return 2.0 * (precision * recall / (precision + recall + 1e-8))

    chosen, best = [], 0.0
    while len(chosen) < cap:
        scores = {i: f1([*chosen, i], 1) + f1([*chosen, i], 2) for i in range(len(sentences)) if i not in chosen}
        helpful = [index for index, score in scores.items() if score > best]
        if not helpful:
            break
        if variant == "spread":
            turns = Counter(sections[index] for index in chosen)
            fewest = min(turns[sections[index]] for index in helpful)
            helpful = [index for index in helpful if turns[sections[index]] == fewest]
        chosen.append(max(helpful, key=scores.get))
        best = scores[chosen[-1]]
    return chosen


@pytest.mark.parametrize("variant", ["rouge", "bertsum"])
@settings(max_examples=250)
@given(st.lists(TEXTS, max_size=9), st.lists(TEXTS, max_size=3).map(" ".join), st.integers(1, 6))
def test_the_fast_oracle_equals_the_textbook_one(variant, sentences, reference, cap):
    assert greedy_oracle(sentences, reference, cap, variant) == textbook_oracle(sentences, reference, cap, variant, ())


def test_the_spreading_oracle_equals_the_textbook_one():
    rng = random.Random(0)
    spread = 0
    for _ in range(100):
        *sentences, reference = (" ".join(rng.choices(SYLLABLES, k=k)) for k in [*rng.choices(range(6), k=12), 25])
        arguments = (sentences, reference, rng.randint(1, 8))
        sections = rng.choices(["", "Methods", "Results"], k=12)
        picks = greedy_oracle(*arguments, "spread", sections)
        assert picks == textbook_oracle(*arguments, "spread", sections)
        spread += picks != greedy_oracle(*arguments, "bertsum")
    assert spread > 20


def test_subsections_share_their_parents_turn():
    def section(heading, text, *parents):
        return Section(heading, "other", (Sentence(text),), parents)

    body = (section("A", "a b c d", "Results"), section("B", "e f g", "Results"), section("Discussion", "h i"))
    paper = Paper("p", "", (section("", "a b c d e f g h i"),), body)
    assert [s.oracle for s in with_oracle_labels(paper, 2, "bertsum").sentences] == [True, True, False]
    assert [s.oracle for s in with_oracle_labels(paper, 2, "spread").sentences] == [True, False, True]


def test_labels_land_on_the_sentences_that_the_abstract_repeats():
    sentences = with_oracle_labels(make_paper(4), cap=25).sentences
    assert [s.oracle for s in sentences] == [s.text.lower().startswith(MARKER) for s in sentences]
    assert sum(s.oracle for s in with_oracle_labels(make_paper(4), cap=2).sentences) == 2
