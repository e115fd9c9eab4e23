"""Finding the citations in text where nothing links them to the reference list."""

import re
from collections.abc import Callable

from raysum.readers.structure.citations import RAISED, is_marked, mark, remove_citations

_NUMBERS = r"[1-9]\d{0,2}(?: ?[,;\-–—−] ?[1-9]\d{0,2}){0,40}"
_SQUARE = re.compile(rf"\[ ?({_NUMBERS})(?:, (?:pp?|Ch|Sec)\. ?[\d.–-]{{1,12}})? ?\]")
_KEY = r"[A-Z][A-Za-z]{1,5}\+? ?\d\d[a-z]?"
_KEYS = re.compile(rf"(?<= )\[({_KEY}(?:, ?{_KEY}){{0,20}})\]")
_ROUND = re.compile(rf"(?<=[A-Za-z.)”] )\(({_NUMBERS})\)")
# A list's "(1)" comes before its item, and a citation mostly at the end of a clause.
_ROUND_CLOSING = re.compile(rf"[a-z] \(({_NUMBERS})\)[.,]")
_FLATTENED = re.compile(r"(?:(?<=[a-z]{4}[.,])|(?<=[a-z]\)\.)|(?<= al\.))[1-9]\d{0,2}(?:[,–-]\d{1,3}){0,40}(?= |$)")
_SUPERSCRIPT = re.compile(r"(?:(?<=[a-z]{4})|(?<=[a-z)][.,;]))[⁰¹²³⁴-⁹]++(?:[,˒⁻–-][⁰¹²³⁴-⁹]++)*+")
_QUANTITY = re.compile(r"(?:(?<![\w-])\d[\d.]*%?|\b(?:range|interval|IQR|CI|between)(?: of| is| was)?[:,]?) ?$")
_MEASURE = re.compile(r"\b(?:age[sd]?|pH|(?:of|with|in) (?:sizes?|shape|dimensions?|widths?|lengths?)) $")
_MATHEMATICS = re.compile(r"(?:[=∈×⊂⊆<>≤≥] ?|(?<![^\W_])[A-Za-z])$")
_STARTS_SENTENCE = re.compile(r"(?:^|(?<!\bal)[.?!] )$")
_EQUATION = re.compile(r"\b(?:eqs?|eqn|equations?|formula|steps?|conditions?|examples?|cases?)\.? $", re.IGNORECASE)

_ASIDE = re.compile(r"(?<=[(\[])[^()\[\]]{6,2000}+(?=[)\]])")
_YEAR = r"(?:1[6-9]|20)\d\d[a-z]?"
_HAS_YEAR = re.compile(_YEAR)
_NOT_A_NAME = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December|Jan|Feb|Mar|Apr|Jun|Jul"
    r"|Aug|Sept?|Oct|Nov|Dec|Spring|Summer|Autumn|Fall|Winter|Since|In|From|Until|Before|After|Between|Year|Version"
    r"|Excel|Office|Windows|Figure|Fig|Table|Section|See|N)\b"
)
_PARTICLES = r"(?:(?:van|von|der?|den|del|da|di|dos|du|la|le|ten?|ter) ){0,2}"
_NAME = rf"{_PARTICLES}(?!{_NOT_A_NAME})[A-ZÀ-ÞĀ-Ž][^\s\d,;:()=&]{{0,30}}+"
# The Brazilian standard parts one work's authors by semicolons: "(Dumas; Silva, 2017)".
_COAUTHORS = r"(?:(?:^|(?<=^ )|(?<=, ))(?:[A-ZÀ-Þ][a-zà-ÿ][\w-]{1,30}; ){1,8}(?=[\w-]+, \d))?"
_NEXT_WORK = re.compile(r"(?<![a-zà-ÿ]{2});")
_AUTHOR_YEAR = re.compile(
    rf"(?<![^\s,;]){_COAUTHORS}(?P<authors>{_NAME}(?:(?:,? (?:and|&|y|e|of|for) |,? ){_NAME}){{0,7}}+"
    r"(?:,? et\.? al\.?)?)(?P<comma>,?) "
    rf"(?:{_YEAR}|in press)(?:, ?(?:{_YEAR}|[a-z]\b)){{0,8}}+(?:(?:, pp?\.|:) ?[\d–-]{{1,12}}+)?"
    r"(?= ?(?:;|$|, |and |for ))"
)
# A style that ordinary text can imitate counts only in a paper that uses it this often.
_HABIT = 3


def citation_remover(paragraphs: list[str]) -> Callable[[str], str]:
    """A function that takes the citations, marked or not, out of a paragraph of this paper."""
    text = "\n".join(paragraphs)
    closing = _ROUND_CLOSING.findall(text)
    square = len(_SQUARE.findall(text)) >= max(_HABIT, len(closing))
    round_ = not square and sum(not numbers.isdigit() for numbers in closing) >= _HABIT
    keys = not square and len(set(_KEYS.findall(text))) >= _HABIT
    flattened = len(_FLATTENED.findall(text)) >= _HABIT

    def remove(paragraph: str) -> str:
        paragraph = _SQUARE.sub(_numbered, paragraph)
        if round_:
            paragraph = _ROUND.sub(_in_round_brackets, paragraph)
        if keys:
            paragraph = _KEYS.sub(lambda found: f"[{mark(found[1])}]", paragraph)
        if flattened:
            paragraph = _FLATTENED.sub(RAISED, paragraph)
        if not paragraph.isascii():
            paragraph = _SUPERSCRIPT.sub(RAISED, paragraph)
        return remove_citations(_ASIDE.sub(_named, paragraph))

    return remove


def has_citation(paragraph: str) -> bool:
    return citation_remover([])(paragraph).replace(" ", "") != paragraph.replace(" ", "")


def _around(found: re.Match[str]) -> tuple[str, str]:
    return found.string[max(found.start() - 24, 0) : found.start()], found.string[found.end() : found.end() + 2]


def _numbered(found: re.Match[str]) -> str:
    before, after = _around(found)
    interval = len(re.findall(r"\d+", found[1])) == 2 and _QUANTITY.search(before) and not _HAS_YEAR.search(before[-6:])
    subject = _STARTS_SENTENCE.search(before) and after[:1] == " " and after[1:].islower()
    measure = not found[1].isdigit() and _MEASURE.search(before)
    if interval or measure or subject or _MATHEMATICS.search(before):
        return found[0]
    return f"{found[0][0]}{mark(found[1])}{found[0][-1]}"


def _in_round_brackets(found: re.Match[str]) -> str:
    before, after = _around(found)
    # "(1) dig, and (2) weigh" is a list.
    listing = found[1].isdigit() and len(found[1]) == 1 and after[:1] == " " and not before.endswith("al. ")
    return found[0] if listing or _EQUATION.search(before) else _numbered(found)


def _named(aside: re.Match[str]) -> str:
    if not (_HAS_YEAR.search(aside[0]) or "in press" in aside[0]):
        return aside[0]
    parts = _NEXT_WORK.split(aside[0])
    return ";".join(part if is_marked(part) else _AUTHOR_YEAR.sub(_author_year, part) for part in parts)


def _author_year(found: re.Match[str]) -> str:
    # "(ACL 2019)", "(Cohort A, 2001)" and "(Beijing, China, 2015)" name things.
    authors = found["authors"]
    named = authors[-2:].isupper() and (not found["comma"] or authors[-2:-1] == " ")
    placed = ", " in authors and not any(word.islower() or word == "&" for word in authors.split())
    return found[0] if named or placed else mark(found[0])
