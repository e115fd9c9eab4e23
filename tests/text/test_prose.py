import pytest

from raysum.text.prose import fragment, whole_sentences, without_repeats


@pytest.mark.parametrize(
    "rest", ["Sleep was", "The mean was 3.", "It was higher (drug vs.", "It beat the diet vs.", "It rose (see below."]
)
def test_a_half_sentence_is_dropped_from_text_that_was_cut_off(rest):
    assert whole_sentences(f"Pain fell. {rest}", ended=False) == ["Pain fell."]


def test_text_cut_off_between_sentences_is_whole():
    assert whole_sentences("Pain fell. Sleep improved.", ended=False) == ["Pain fell.", "Sleep improved."]


def test_text_that_its_writer_ended_keeps_its_last_sentence():
    assert whole_sentences("Pain fell. The mean was 3.", ended=True) == ["Pain fell.", "The mean was 3."]
    assert whole_sentences("Pain fell. Sleep improved", ended=True) == ["Pain fell.", "Sleep improved."]
    assert whole_sentences("Pain fell. Sleep (in hours,", ended=True) == ["Pain fell."]


def test_case_and_spacing_are_mended_and_terms_are_left_alone():
    text = "pain fell ( p < .05 ) , as hoped . mRNA rose . p53 fell . a few left ."
    expected = ["Pain fell (p < .05), as hoped.", "mRNA rose.", "p53 fell.", "A few left."]
    assert whole_sentences(text, ended=True) == expected


@pytest.mark.parametrize("text", ["", " ", ". . ,", "12."])
def test_text_without_words_has_no_sentences(text):
    assert whole_sentences(text, ended=True) == []


def test_nothing_is_said_twice_in_any_part():
    parts = [["In all, pain fell.", "Sleep rose by 2.", "In all pain fell!"], ["Pain fell.", "Sleep rose by 25."]]
    assert without_repeats(parts) == [["In all, pain fell.", "Sleep rose by 2."], ["Sleep rose by 25."]]


def test_a_fragment_shows_that_it_is_one():
    assert fragment("pain fell, and sleep rose", 2) == "Pain fell…"
    assert fragment("", 2) == ""
