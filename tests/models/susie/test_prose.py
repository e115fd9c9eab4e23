import pytest

from raysum.models.susie.prose import fragment, well_formed, whole_sentences, without_repeats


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


@pytest.mark.parametrize(
    "sentence",
    [
        "Most were young (40%)) and well.",
        "Doses (2 mg were given.",
        "We aimed to find the.",
        "A small, small and small trial.",
    ],
)
def test_a_sentence_that_has_gone_wrong_is_dropped(sentence):
    assert well_formed([sentence]) == []


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Pain fell (Fig. 3d).", "Pain fell."),
        ("Pain fell (Table 2; p = 0.01) at once (Figures 1 and 2).", "Pain fell (p = 0.01) at once."),
        ("We asked a) who and b) why, in (0, 1].", "We asked a) who and b) why, in (0, 1]."),
        ("They took vitamin A.", "They took vitamin A."),
    ],
)
def test_only_pointers_to_displays_are_taken_from_a_sound_sentence(written, shown):
    assert well_formed([written]) == [shown]


def test_a_rewording_is_a_repeat():
    first = "Both drugs were safe and well tolerated, with no unusual events in either arm."
    again = "Both drugs were well tolerated, with no unusual events in any arm."
    assert without_repeats([[first], [again, "Cost fell."]]) == [[first], ["Cost fell."]]
