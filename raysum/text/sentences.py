"""Sentence splitting: sentencex, corrected where scientific prose misleads it."""

import re
from itertools import accumulate

import sentencex

# Never the end of a sentence.
_LEADING = frozenset(
    "approx ca cf dr e.g eg eq eqs fig figs i.e ie incl mr mrs prof ref refs resp st suppl viz vs v.s".split()  # noqa: SIM905
)
# Not the end of a sentence when a number follows.
_NUMBERING = frozenset(
    "no nos nr p pp vol ver v cat ch sec sect tab exp jan feb mar apr jun jul aug sep sept oct nov dec".split()  # noqa: SIM905
)
# The end of a sentence only when a word that opens sentences follows. So are initials: "vitamin D. The", "J. Smith".
_AMBIGUOUS = frozenset("al co corp inc ltd jr sp spp subsp var dept univ".split())  # noqa: SIM905
_INITIALS = re.compile(r"(?:[A-Za-z]{1,2}\.-?)+[A-Za-z]|[A-Z]")
_OPENER = re.compile(
    r"(?:A(?= [a-z])|An|After|All|Also|Although|Among|As|At|Based|Because|Before|Both|But|By|Data|Despite|During|Each"
    r"|Finally|For|From|Further|Furthermore|Given|Hence|Here|However|If|In|It|Its|Many|Moreover|Most|No|Of|On|One"
    r"|Other|Our|Overall|Participants|Patients|Results?|Several|Since|Some|Subjects|Such|That|The|Their|Then|There"
    r"|Therefore|These|They|This|Those|Three|Thus|To|Two|Under|Using|We|When|Whereas|While|With|Methods?"
    r"|Conclusions?|METHODS?|RESULTS?|CONCLUSIONS?)\b"
)
_STOP = re.compile(r"""[.?!]["'”’)\]]* (?=\S)""")
# Writers drop the space often enough: "were lost.The rest".
_GLUED = re.compile(rf"\.(?<=[a-z)\]%]\.)(?={_OPENER.pattern}[ ,:])")
_TERM = re.compile(r"[a-z]{1,4}[A-Z\d]|[α-ω]")
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})\)?")
_FOREIGN_STOP = re.compile("[。！？।؟]")
_LONGEST_ASIDE = 400


def split_sentences(text: str) -> list[str]:
    """The sentences of one paragraph, with single spaces. Nothing but white space is changed."""
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    text = _GLUED.sub(". ", text.strip())
    stops = list(_STOP.finditer(text))
    foreign = not text.isascii() and _FOREIGN_STOP.search(text)
    if not stops and not foreign:
        return [text] if text else []

    proposed = set(accumulate(map(len, sentencex.segment("en", text))))
    ends = [0]
    for stop in stops:
        if _ends_sentence(text, ends[-1], stop.start(), stop.end(), stop.end() in proposed):
            ends.append(stop.end())
    if foreign:
        ends = sorted({*ends, *(end for end in proposed if _FOREIGN_STOP.search(text, max(end - 2, 0), end))})
    spans = zip(ends, [*ends[1:], len(text)], strict=True)
    return [sentence for start, end in spans if (sentence := text[start:end].strip())]


def _ends_sentence(text: str, start: int, stop: int, following: int, proposed: bool) -> bool:
    """Whether the sentence that began at `start` ends with the mark at `stop`, given what sentencex `proposed`."""
    word_start = max(text.rfind(" ", start, stop) + 1, start)
    word, first = text[word_start:stop].lstrip("([\"'“‘"), text[following]
    if first in ",;:.)]" or (first.islower() and not _TERM.match(text, following)):
        return False
    if text[stop] == ".":
        lowered = word.lower()
        if lowered in _LEADING and not word.isupper():
            return False
        if lowered in _NUMBERING and not first.isalpha():
            return False
        if word_start == start and _ITEM_NUMBER.fullmatch(word):
            return False
        if lowered in _AMBIGUOUS or _INITIALS.fullmatch(word):
            opens = _OPENER.match(text, following) or (len(word) == 1 and _is_designation(text, word_start, following))
            return bool(opens) and not _in_brackets(text, start, following)
    if proposed:
        return True
    # sentencex also holds back after units ("5 min. The") and between any two quotation marks or primes.
    return first.isupper() and not _in_brackets(text, start, following)


def _is_designation(text: str, letter: int, following: int) -> bool:
    """Whether a single capital names a thing, as in "group B", and isn't someone's initial."""
    before = text[max(letter - 12, 0) : letter].lower()
    return (
        text[following].isupper()
        and before.endswith(
            (
                "group ",
                "vitamin ",
                "hepatitis ",
                "type ",
                "arm ",
                "appendix ",
                "phase ",
                "class ",
                "grade ",
                "° ",
                "and ",
            )
        )
        and not before.endswith(". and ")
    )


def _in_brackets(text: str, start: int, position: int) -> bool:
    for opening, closing in ("()", "[]"):
        opened = text.rfind(opening, max(start, position - _LONGEST_ASIDE), position)
        if opened >= 0 and text.find(closing, opened, position) < 0:
            closed = text.find(closing, position, position + _LONGEST_ASIDE)
            if closed >= 0 and text.find(opening, position, closed) < 0:
                return True
    return False
