"""Noticing text that the English models, or ROUGE, can't handle."""

import re
import string
from itertools import accumulate

from raysum.paper import Paper

_SAMPLE_SENTENCES = 60
_FEWEST_LETTERS = 40
_FEWEST_WORDS = 25
_LEAST_LATIN = 0.5
_LEAST_ENGLISH = 0.06
_LEAST_FOREIGN = 0.06
_LEAST_ACCENTED = 0.01

# Frequent in English, and rare in the other languages of the Latin alphabet: so no "a", "in", "is" or "was".
_ENGLISH = frozenset(
    "the and of to with that this these those for from by are were be been which we it on at or not have has than "  # noqa: SIM905
    "their they can between each when our".split()
)
# The same for Spanish, Portuguese, French, Italian, German, Dutch, the Nordic languages, Indonesian and Latin.
_FOREIGN = frozenset(
    "de la el los las que con por para una del en da dos com em um uma le les des du et est une dans il di che per "  # noqa: SIM905
    "della sono der die das und ist mit von den zu ein eine nicht het een van zijn och og som att det av til yang dan "
    "dengan untuk ini ut sed non".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile(r"[a-zà-ɏḀ-ỿ]")
_SHAPES = bytes(ord("a" if chr(byte) in string.ascii_letters else " ") for byte in range(256))


def language_warning(paper: Paper) -> str | None:
    """A sentence for the user, if the body is in another language. A very short body gets the benefit of the doubt."""
    sentences = paper.sentences
    sample = sentences[:: max(len(sentences) // _SAMPLE_SENTENCES, 1)]
    text = " ".join([sentence.text[:1000] for sentence in sample])
    if _is_plainly_english(text):
        return None
    words = _WORD.findall(text.lower())
    letters = "".join(words)
    if len(letters) >= _FEWEST_LETTERS and len(_LATIN.findall(letters)) < _LEAST_LATIN * len(letters):
        return "The text is mostly not in Latin letters: the models are made for English, and ROUGE can't score it."
    if len(words) < _FEWEST_WORDS or sum(word in _ENGLISH for word in words) >= _LEAST_ENGLISH * len(words):
        return None
    # Few English words aren't enough: lists and formulas have few too.
    foreign, accented = sum(word in _FOREIGN for word in words), sum(not letter.isascii() for letter in letters)
    if foreign >= _LEAST_FOREIGN * len(words) or accented >= _LEAST_ACCENTED * len(letters):
        return "The text doesn't look like English, which the models and the sentence splitter are made for."
    return None


def _is_plainly_english(text: str) -> bool:
    """Whether it would pass even if each other character were a foreign word. This needs no list of the words."""
    narrow = text.encode("ascii", "ignore")
    others = len(text) - len(narrow)
    shapes = narrow.translate(_SHAPES)
    most_words = shapes.count(b" a") + 1 + 2 * others
    english = accumulate(text.count(f" {word} ") for word in ("the", "of", "and", "to", "with", "were", "for"))
    return any(count >= _LEAST_ENGLISH * most_words for count in english) and shapes.count(b"a") >= 2 * others
