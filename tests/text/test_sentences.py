import random

import pytest

from raysum.text.sentences import single_spaced, split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "Ash et al. (2010) grew E. coli and S. Typhi.|It took 2.5 h.|Growth was slow.",
        "See Fig. 2 and Figs. S1 and S2, i.e. Moss vs. Fern.",
        "We followed Ash et al.|The rest is new.",
        "We thank Dr. Ash and J. R. Oak of St. Ives.",
        "They took vitamin D.|Levels rose in group B.|Nobody left.",
        "Kit no. 5 came from Peat Co. Ltd. (Leeds, U.K.).|20 pots broke.",
        "The answer was no.|We waited 5 min.|mRNA fell.",
        "It grew (by half. See below) in May.|Why?|Nobody knows!",
        "The 5' end bound.|The 3' end did not.",
        'She said "stop."|We did.',
        "1. Water the moss.",
        "苔は緑です。|苔は小さい。",
    ],
)
def test_splits(marked):
    expected = marked.split("|")
    assert split_sentences(" ".join(expected)) == expected


def test_a_missing_space():
    assert split_sentences("Pots broke.Water ran.") == ["Pots broke.", "Water ran."]
    assert split_sentences("It is on ClinicalTrials.Gov now.") == ["It is on ClinicalTrials.Gov now."]


def test_only_white_space_changes():
    generator = random.Random(0)
    pieces = [*".?!()[]\"'“”。 \n\u2028\u00a0", ". ", ". ", "The ", "moss", "et al", "E", "3", "Fig", "é", "🌱"]
    for _ in range(3000):
        text = "".join(generator.choices(pieces, k=generator.randrange(25)))
        found = split_sentences(text)
        assert "".join("".join(found).split()) == "".join(text.split())
        assert all(sentence and sentence == " ".join(sentence.split()) for sentence in found)


def test_single_spaced_knows_every_kind_of_space():
    for character in map(chr, (*range(0x3100), 0xD800)):
        text = f" a{character}b {character}"
        assert single_spaced(text) == " ".join(text.split())
