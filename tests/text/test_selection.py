import pytest
from hypothesis import given
from hypothesis import strategies as st

from raysum.paper import Budget
from raysum.text.baselines import BASELINES, lexrank, section_lead
from raysum.text.selection import select
from tests.support.papers import make_paper, paper_of


@pytest.mark.parametrize("name", BASELINES)
@given(number=st.integers(0, 20), words=st.integers(13, 150))
def test_a_budget_of_words_is_used_and_never_passed(name, number, words):
    paper = make_paper(number, per_section=8)
    summary = BASELINES[name](paper, Budget(words=words))
    assert words - 7 <= len(summary.text.split()) <= words
    places = [(sentence.section, sentence.sentence) for sentence in summary.sentences]
    assert places == sorted(places)
    assert [paper.body[i].sentences[j].text for i, j in places] == summary.text.split("\n")


def test_fragments_and_repeats_are_passed_over():
    good, other = "The drug lowered blood pressure in adults.", "Nobody left the trial before its end."
    paper = paper_of("See Table 2.", good, good, other)
    assert select(paper, range(4), Budget(sentences=2)).text == f"{good}\n{other}"


def test_trigram_blocking_is_optional():
    paper = paper_of("The new drug lowered blood pressure.", "In adults the new drug was safe.", "A b c d e f.")
    picks = [select(paper, range(3), Budget(sentences=2), block_trigrams=block) for block in (False, True)]
    assert [[s.sentence for s in summary.sentences] for summary in picks] == [[0, 1], [0, 2]]


def test_a_budget_that_nothing_fits_is_said_so():
    summary = select(paper_of("One two three four five six seven."), [0], Budget(words=3))
    assert summary.sentences
    assert "No sentence fits in 3 words" in summary.notes[0]


def test_section_lead_starts_every_section():
    summary = section_lead(make_paper(1), Budget(sentences=4))
    assert [(s.section, s.sentence) for s in summary.sentences] == [(0, 0), (1, 0), (2, 0), (3, 0)]


def test_lexrank_picks_the_central_sentence():
    hub = "Apples pears oak elm trout carp."
    paper = paper_of("Apples pears a b c d.", "Oak elm e f g h.", hub, "Trout carp i j k l.", "M n o p q r.")
    assert lexrank(paper, Budget(sentences=1)).text == hub
    assert lexrank(paper_of("中文 的 句子"), Budget()).text == "中文 的 句子"
