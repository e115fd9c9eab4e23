"""Finding citations in a PDF, which has no links to tell them from exponents, intervals and list numbers."""

import re
from itertools import pairwise

from raysum.readers.pdf.lines import Line
from raysum.readers.structure.citations import RAISED, mark, remove_citations

_NUMBERS = r"[1-9]\d{0,2}(?: ?[,;–—−-] ?[1-9]\d{0,2})*"
_SQUARE = re.compile(rf"\[ ?({_NUMBERS})(?:, (?:pp?\.|[A-Z][a-z]+\.?) ?[\d.–-]+)? ?\]")
_ROUND = re.compile(rf"(?<=\S )\(({_NUMBERS})\)")
_RAISED_NUMBERS = re.compile(rf"[\[(]?{_NUMBERS}[\])]?,?|[,–-]")
_NOTE_SIGN = re.compile(r"[*∗†‡§¶]+")
_NAME = r"(?:(?:van|von|de[lnr]?|d[aio]s?|la|le) ){0,2}[A-ZÀ-ÞĀ-ž][\w'’.-]*+"
_YEAR = r"(?:(?:1[6-9]|20)\d\d[a-z]?(?!\d)|in press|n\.d\.)"
_YEARS = rf"{_YEAR}(?:[,;] ?(?:{_YEAR}|[a-z]\b))*+(?:[,:] ?(?:pp?\. ?)?\d+(?:[–-]\d+)?)?"
_AUTHOR_YEAR = re.compile(
    rf"(?<![\w-]){_NAME}(?:(?:[,;]? (?:and|&|y|e|of|for) |[,;]? ){_NAME}){{0,7}}(?: et al\.?)?,? {_YEARS}(?=[;,]|$)"
)
_DATE = re.compile(
    r"(?:Jan|Febr)uary|March|April|May\b|June|July|August|(?:Septem|Octo|Novem|Decem)ber|(?:In|Since|From|Version) "
)
_ASIDE = re.compile(r"(?<=[(\[])[^()\[\]]{6,600}(?=[)\]])")
_NUMBERED_THING = re.compile(r"\b(?:eqs?|eqn|equations?|formulas?|steps?|examples?|conditions?)\.? ?$", re.IGNORECASE)
_STATISTIC = re.compile(r"(?:(?<![\w.])\d[\d.]*%?|\b(?:CI|IQR|range|interval)[,:]?|[=∈]) ?$")
# What takes an exponent: a number, a unit, a lone letter or a short function.
_BASE = re.compile(r"(?:(?<![^\W\d_])(?:[kcdmnμµ]?m|[^\W\d_]|ft|sin|cos|tan|[Cc]hi|sp)|(?<![\w.,-])\d{1,3}(?:\.\d+)?)$")
_ELEMENT = re.compile(r"(?:^|[ (\[/-])$")


class Markers:
    """The ways of citing that one paper uses often enough to be believed."""

    def __init__(self, lines: list[Line]) -> None:
        texts = [line.text for line in lines]
        square = sum(found.start() > 0 for text in texts for found in _SQUARE.finditer(text))
        raised = sum(line.is_raised(w) and w.text[0].isdigit() for line in lines for w in line.words[1:])
        # A list's "(1)" comes before its item, and a citation mostly at the end of a clause.
        closing = [
            found[1]
            for text in texts
            for found in _ROUND.finditer(text)
            if text[found.end() :].startswith((".", ",")) and not _is_no_citation(found)
        ]
        named = sum(len(re.findall(rf"(?:al\.|[a-z],) \(?{_YEAR}[);]", text)) for text in texts)
        self._square = square > 0 and square >= named / 4
        self._round = len(set(closing)) >= 5 and len(closing) > max(square, named, raised / 4)

    def superscript(self, before: str, text: str) -> str:
        """What stands for the raised `text` after the rest of its line."""
        before = before[-20:]
        if _NOTE_SIGN.fullmatch(text) and not _BASE.search(before):
            return RAISED
        if _BASE.search(before) and not (before[-1].isalpha() and re.match(r"[\[(]\d|\d+[,–]\d|\d\d", text)):
            return f"^{text}" if before[-1].isdigit() and re.match(r"[-−–+]?\d", text) else text
        # A superscript that opens a word is an isotope's.
        return RAISED if _RAISED_NUMBERS.fullmatch(text) and not _ELEMENT.search(before) else text

    def remove(self, text: str) -> str:
        if self._square:
            text = _SQUARE.sub(_mark_numbers, text)
        if self._round:
            text = _ROUND.sub(_mark_numbers, text)
        return remove_citations(_ASIDE.sub(lambda aside: _AUTHOR_YEAR.sub(_mark_names, aside[0]), text))


def _is_no_citation(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 20) : found.start()]
    numbers = [int(number) for number in re.findall(r"\d+", found[1])]
    if found[0][0] == "(" and _NUMBERED_THING.search(before):
        return True
    if _STATISTIC.search(before) and (len(numbers) == 2 or found[0][0] == "("):
        return not re.search(r"\b(?:19|20)\d\d $", before)
    return any(a == b for a, b in pairwise(numbers))


def _mark_numbers(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()][-6:], found.string[found.end() :]
    is_item = found[0][0] == "(" and before.endswith((": ", "; ", ", ", " and ", " or ")) and after[:1] == " "
    return found[0] if is_item or _is_no_citation(found) else found[0][0] + mark(found[1]) + found[0][-1]


def _mark_names(found: re.Match[str]) -> str:
    return found[0] if _DATE.search(found[0]) and " et al" not in found[0] else mark(found[0])
