import pytest

from raysum.inference.summarizer import Summarizer
from raysum.paper import Budget
from raysum.text.baselines import lead
from raysum.text.language import language_warning
from tests.support.papers import make_paper, paper_of

SPANISH = "El musgo crece despacio en las rocas del bosque, y necesita mucha agua para vivir."


@pytest.mark.parametrize(
    ("sentence", "warning"),
    [
        (SPANISH, "doesn't look like English"),
        ("Das Moos wird in der Regel nicht hoch und ist auf Steinen zu finden.", "doesn't look like English"),
        ("Mech rośnie powoli na skałach i potrzebuje dużo wody.", "doesn't look like English"),
        ("Мох медленно растёт на камнях.", "ROUGE can't score it"),
        ("苔藓在岩石上缓慢生长，需要大量的水。", "ROUGE can't score it"),
    ],
)
def test_other_languages_are_named(sentence, warning):
    assert warning in language_warning(paper_of(*[sentence] * 5))


def test_english_lists_and_short_texts_pass():
    assert language_warning(paper_of(*["The α and β forms of moss from São Tomé (苔) grow slowly."] * 5)) is None
    assert language_warning(make_paper(1)) is None
    assert language_warning(paper_of("El musgo.")) is None
    assert language_warning(paper_of()) is None


def test_a_summary_carries_the_warning():
    paper = paper_of(*[SPANISH] * 5)
    (note,) = lead(paper, Budget(words=2)).notes
    assert Summarizer.load("lead").summarize(paper, words=2).notes == (note, language_warning(paper))
