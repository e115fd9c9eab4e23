import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from raysum.text.rouge import METRICS, rouge

WORDS = ["Patients", "patient", "randomised", "dying", "died", "was", "the", "0.05", "IL-6", "naïve", "中", ".", "\n"]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=30).map(" ".join)
REFERENCE = RougeScorer(list(METRICS), use_stemmer=True)


@settings(max_examples=200)
@given(TEXTS, TEXTS)
def test_scores_equal_rouge_score(reference, summary):
    expected = {name: 100 * score.fmeasure for name, score in REFERENCE.score(reference, summary).items()}
    assert rouge(reference, summary) == pytest.approx(expected, abs=1e-9)


def test_lsum_goes_sentence_by_sentence():
    scores = rouge("one two\nthree four", "three four\none two")
    assert (scores["rougeL"], scores["rougeLsum"]) == (50, 100)
