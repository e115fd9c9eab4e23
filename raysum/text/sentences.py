"""Sentence splitting: rules for the abbreviations of scientific prose, and sentencex where they don't decide."""

import re
from itertools import accumulate, pairwise

import sentencex

# These abbreviations never end a sentence.
_LEADING = frozenset(
    "approx ca cf dr drs e.g eg eq eqs fig figs i.e ie incl mr mrs prof ref refs resp st suppl viz vs v.s".split()  # noqa: SIM905
)
# These don't end a sentence when a number follows.
_NUMBERING = frozenset(
    "c no nos nr p pp vol ver v cat ch sec sect tab exp jan feb mar apr jun jul aug sep sept oct nov dec".split()  # noqa: SIM905
)
# The end of a sentence only when a word that opens sentences follows. So are initials: "vitamin D. The", "J. Smith".
_AMBIGUOUS = frozenset("co corp inc ltd jr sp spp subsp var dept univ".split())  # noqa: SIM905
_INITIALS = re.compile(r"(?:[A-Za-z]{1,2}\.-?)+[A-Za-z]|[A-Z]")
_OPENER = re.compile(
    r"(?:A(?= [a-z])|An|After|All|Also|Although|Among|As|At|Based|Because|Before|Both|But|By|Data|Despite|During|Each"
    r"|Finally|For|From|Further|Furthermore|Given|Hence|Here|However|If|In|It|Its|Many|Moreover|Most|No|Of|On|One"
    r"|Other|Our|Overall|Participants|Patients|Results?|Several|Since|Some|Subjects|Such|That|The|Their|Then|There"
    r"|Therefore|These|They|This|Those|Three|Thus|To|Two|Under|Using|We|When|Whereas|While|With|Methods?"
    r"|Conclusions?|METHODS?|RESULTS?|CONCLUSIONS?)\b"
)
_STOP = re.compile(r"""[.?!]["'”’)\]]* (?=\S)""")
_FULL_STOP = re.compile(r"""\.["'”’)\]]* (?=\S)""")
# Writers drop the space often enough: "were lost.The rest".
_GLUED = re.compile(r"\.(?=[A-Z][A-Za-z]*[ ,:])(?<=[a-z)\]%]\.)")
_TERM = re.compile(r"[a-z]{1,4}[A-Z\d]|[α-ω]")
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,2}|[A-Za-z]|[ivx]{1,4})\)?")
_DESIGNATED = re.compile(
    r"(?:\b(?i:groups?|vitamins?|hepatitis|influenza|types?|arms?|appendix|phases?|class|grades?|stages?)|°|\d)"
    r" (?:[A-Z] (?:and|or) )?$"
)
_OTHER_SCRIPTS = tuple("。！？।؟")
_USUAL = bytes(byte for byte in range(128) if byte == ord(" ") or not chr(byte).isspace())
_SPACE = re.compile(r"\s")
_LONGEST_ABBREVIATION = 7
_LONGEST_ASIDE = 400


def single_spaced(text: str) -> str:
    """`" ".join(text.split())`, several times faster on the usual text, which has no spaces to change."""
    unusual = text.encode(errors="ignore").translate(None, _USUAL)
    if "  " in text or (unusual and _SPACE.search(unusual.decode())):
        return " ".join(text.split())
    return text.strip()


def split_sentences(text: str) -> list[str]:
    """The sentences of one paragraph, with single spaces. Nothing but white space is changed."""
    text = _GLUED.sub(_unglue, single_spaced(text))
    proposed: set[int] | None = None
    ends = [0]
    # A pattern that starts with one literal character scans several times faster.
    for stop in (_STOP if "?" in text or "!" in text else _FULL_STOP).finditer(text):
        verdict = _ends_sentence(text, ends[-1], *stop.span())
        if verdict is None:
            proposed = proposed or _proposed_ends(text)
            verdict = stop.end() in proposed
        if verdict:
            ends.append(stop.end())
    if not text.isascii() and any(map(text.__contains__, _OTHER_SCRIPTS)):
        ends = sorted(
            {
                *ends,
                *(end for end in _proposed_ends(text) if text[max(end - 3, 0) : end].rstrip().endswith(_OTHER_SCRIPTS)),
            }
        )
    return [sentence for start, end in pairwise([*ends, len(text)]) if (sentence := text[start:end].strip())]


def _proposed_ends(text: str) -> set[int]:
    return set(accumulate(map(len, sentencex.segment("en", text))))


def _unglue(stop: re.Match[str]) -> str:
    """A space after a full stop that lacks one, unless it is inside a name such as ClinicalTrials.Gov."""
    word = stop.string[max(stop.start() - 40, 0) : stop.start()].rpartition(" ")[2]
    plain = len(word) > 3 and word.isalpha() and word.islower() and word != "clinicaltrials"
    return ". " if plain or _OPENER.match(stop.string, stop.end()) else "."


def _ends_sentence(text: str, start: int, stop: int, following: int) -> bool | None:
    """Whether the sentence that began at `start` ends with the mark at `stop`. None leaves it to sentencex."""
    word_start = text.rfind(" ", start, stop) + 1 or start
    word, first = text[word_start:stop].lstrip("([\"'“‘"), text[following]
    if first in ",;:.)]" or (first.islower() and not _TERM.match(text, following)):
        return False
    if text[stop] == "." and len(word) <= _LONGEST_ABBREVIATION:
        lowered = word.lower()
        if lowered in _LEADING and not word.isupper():
            return False
        if lowered in _NUMBERING and not first.isalpha() and not word.isupper():
            return False
        if word_start == start and _ITEM_NUMBER.fullmatch(word):
            return False
        if word == "al":
            return first.isupper() and not _in_brackets(text, start, following)
        if lowered in _AMBIGUOUS or _INITIALS.fullmatch(word):
            opens = _OPENER.match(text, following) or (len(word) == 1 and _is_designation(text, word_start, following))
            return bool(opens) and not _in_brackets(text, start, following)
    if _in_brackets(text, start, following):
        return False
    # sentencex would hold back after units ("5 min. The") and between any two quotation marks or primes.
    return True if first.isalpha() else None


def _is_designation(text: str, letter: int, following: int) -> bool:
    """Whether a single capital names a thing, as in "group B", and isn't someone's initial."""
    return text[following].isupper() and bool(_DESIGNATED.search(text, max(letter - 24, 0), letter))


def _in_brackets(text: str, start: int, position: int) -> bool:
    before = text[max(start, position - _LONGEST_ASIDE) : position]
    for opening, closing in (("(", ")"), ("[", "]")):
        if opening in before and closing not in before.rpartition(opening)[2]:
            closed = text.find(closing, position, position + _LONGEST_ASIDE)
            if closed >= 0 and text.find(opening, position, closed) < 0:
                return True
    return False
