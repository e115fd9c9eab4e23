"""Numbers that a summary states and its paper doesn't. Values are compared, not their spelling, sign or meaning."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

_UNIT = "|".join(word for word, value in _VALUES.items() if 0 < value < 10)
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS.split())})[\s\-‐‑–\u00a0](?:{_UNIT})|{'|'.join(_VALUES)})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_WORDS = re.compile(
    rf"\b(?:{_BELOW_100}|a(?=\s{_SCALE}))(?:(?:[\s-]{_SCALE})+(?:(?:\sand)?[\s-]{_BELOW_100})?)*",
    re.IGNORECASE | re.ASCII,
)
_FIGURES = re.compile(
    r"""
      [1-9]\d{0,2} (?:[,\u00a0\u2009\u202f]\d{3})+ (?!\d) (?:[.·]\d+)?   # 1,200.5
    | \d+ (?:[.·]\d+)?
    | (?<![\w.)\]%]) \.\d+                                                # .05, but not the citation in "before.5"
    """,
    re.VERBOSE,
)
# The other ways to read a paper's figures: "1 200" as one number, and "0,05" with a decimal comma.
_SPACED = re.compile(r"(?<![\d.])\d{1,3}(?: \d{3})+(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])\d+,\d{1,2}(?![\d,])|(?<![\d,.])0,\d+")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+|[₀-₉]+")


def unsupported_numbers(summary: str, paper: Iterable[str]) -> tuple[str, ...]:
    """The summary's numbers, as written and in order, whose value is nowhere in the paper's texts."""
    text = "\n".join(paper)
    known = {value for _, _, value in _numbers(text)}
    known.update(Decimal(found.replace(" ", "")) for found in _SPACED.findall(text))
    known.update(Decimal(found.replace(",", ".")) for found in _DECIMAL_COMMA.findall(text))
    missing: dict[Decimal, str] = {}
    for _, written, value in sorted(_numbers(summary)):
        # "One" is more often a pronoun than a result.
        if value not in known and written.lower() != "one":
            missing.setdefault(value, written)
    return tuple(missing.values())


def count_numbers(summary: str) -> int:
    """How many different values `unsupported_numbers` would check."""
    return len({value for _, written, value in _numbers(summary) if written.lower() != "one"})


def _numbers(text: str) -> Iterator[tuple[int, str, Decimal]]:
    """The place, spelling and value of each number."""
    # An exponent is a number of its own: 10⁶ isn't 106.
    text = _SUPERSCRIPTS.sub(lambda found: f"^{unicodedata.normalize('NFKC', found[0])}^", text)
    for found in _FIGURES.finditer(text):
        yield found.start(), found[0], Decimal(re.sub(r"[,\s]", "", found[0]).replace("·", "."))
    for found in _WORDS.finditer(text):
        yield found.start(), found[0], Decimal(_spelled_value(found[0]))


def _spelled_value(words: str) -> int:
    total = group = 0
    for word in re.findall("[a-z]+", words.lower()):
        if word == "hundred":
            group = max(group, 1) * 100
        elif word in _SCALES:
            total, group = total + max(group, 1) * _SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
