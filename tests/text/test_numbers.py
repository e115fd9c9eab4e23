import pytest

from raysum.text.numbers import unsupported_numbers


@pytest.mark.parametrize(
    ("summary", "paper"),
    [
        ("We enrolled 1200 adults.", "Of 1,200 adults, most stayed."),
        ("We enrolled 1,200 adults.", "Of 1200 adults, most stayed."),
        ("We enrolled 12,500 adults.", "Of 12 500 adults, most stayed."),
        ("We enrolled 12,500 adults.", "Of 12\u2009500 adults, most stayed."),
        ("It held (p = 0.05).", "It held (p=0·05)."),
        ("It held (p = 0.05).", "It held (p=.05)."),
        ("It held (p = .050).", "It held (p = 0,05)."),
        ("Twelve withdrew.", "In all, 12 withdrew."),
        ("In all, 12 withdrew.", "Twelve withdrew."),
        ("There were 245, then 2,100.", "Two hundred and forty-five came, then two thousand one hundred."),
        ("It fell by 3.2 (CI 1.1-5.3).", "The change was −3.2 (1.1 to 5.3)."),
        ("One of them gave 10^6 cells in 2 m2.", "Each gave 10⁶ cells a m²."),
    ],
)
def test_another_spelling_is_the_same_number(summary, paper):
    assert unsupported_numbers(summary, [paper]) == ()


@pytest.mark.parametrize(
    ("summary", "paper", "expected"),
    [
        ("Of 120 adults, 0.5% and 120 left.", "Of 1,200 adults, 0.05% left.", ("120", "0.5")),
        ("It was 200.", "It was 1,200.", ("200",)),
        ("It was 3 or 25.", "It was 3.25.", ("3", "25")),
        ("Twenty-one had 7 visits.", "Twenty had one visit.", ("Twenty-one", "7")),
        ("They gave 106 cells.", "They gave 10⁶ cells.", ("106",)),
        ("It was 0.5.", "It was known before.5 We agree.", ("0.5",)),
    ],
)
def test_other_numbers_are_reported_once_as_written(summary, paper, expected):
    assert unsupported_numbers(summary, [paper]) == expected


def test_letters_that_only_fold_to_a_number_word_are_not_one():
    assert unsupported_numbers("ſix and fıve", []) == ()
