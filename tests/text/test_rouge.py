import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from raysum.text.rouge import METRICS, rouge

WORDS = ["Patients", "patient", "randomised", "dying", "died", "was", "the", "0.05", "IL-6", "naïve", "中", ".", "\n"]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=30).map(" ".join)
REFERENCE = RougeScorer(list(METRICS), use_stemmer=True)


@settings(max_examples=200)
@given(TEXTS, TEXTS)
def test_scores_equal_rouge_score(reference, summary):
    expected = {name: 100 * score.fmeasure for name, score in REFERENCE.score(reference, summary).items()}
    assert rouge(reference, summary) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("lengths", [(900, 900), (100, 900), (900, 0)])
def test_longsumms_protocol_scores_the_first_600_tokens_of_both_texts(lengths):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=length)) for length in lengths]
    expected = REFERENCE.score(*(" ".join(DefaultTokenizer().tokenize(text)[:600]) for text in texts))
    scores = rouge(*texts, "longsumm")
    for name in ("rouge1", "rouge2", "rougeL"):
        assert scores[name] == pytest.approx(100 * expected[name].fmeasure)


def test_longsumms_protocol_keeps_the_lines_for_lsum():
    assert rouge("one two\nthree four", "three four\none two", "longsumm")["rougeLsum"] == 100


def test_lsum_goes_sentence_by_sentence():
    scores = rouge("one two\nthree four", "three four\none two")
    assert (scores["rougeL"], scores["rougeLsum"]) == (50, 100)
