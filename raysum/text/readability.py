"""Which sentences of a paper can stand in a summary: whole ones, that say something of the research."""

import re
from collections.abc import Sequence

_WHOLE = re.compile(r"[.!?][\s\"'’”)\]]*$")
_STARTS_MIDWAY = re.compile(r"[,;:.)\]=+]|(?:[a-z]{2,}|a)[ ,]")
_LIST_LABEL = re.compile(r"(?<!\S)(?:\d|[a-z]|[ivx]+) ?\)")
_WORD = re.compile(r"(?<!\S)[(\"'‘“]?[^\W\d_]{2}")
_FEWEST_WORDS_SHARE = 0.4

_DISPLAY = r"(?:tables?|fig(?:ure)?s?|sections?|appendix|additional file|supplementa\w+ \w+|algorithm)\b"
_NUMBERED = rf"{_DISPLAY}[ .]*(?:s?\d|[ivx]+\b|[a-h]\b|\[)"
_BOILERPLATE = re.compile(
    "|".join(
        (
            # It only points elsewhere. "Table 2 shows that ..." and "As shown in Table 2, ..." go on to a finding.
            rf"^{_NUMBERED}(?!.*\bthat\b)",
            rf"\b(?:is|are|be) (?:\w+ )?(?:\w+ed|shown|given|found|seen) in (?:the )?{_DISPLAY}.{{0,16}}$",
            r"^(?:\w+ ?, )?in (?:the (?:next|following|last|final) sections?|sec(?:tions?)?\b[ .]*(?:\d|[ivx]+\b|\[))",
            r"\b(?:paper|article|work) (?:is (?:organi[sz]ed|structured|arranged|laid out)|proceeds) (?:as|in)\b",
            r"\bsections? \d[\d.]* (?:describes|presents|discusses|concludes|introduces|reviews|gives)\b",
            r"\bapproved by .{0,120}\b(?:ethic|review board|irb\b)|\bdeclaration of helsinki",
            r"\b(?:gave|provided|signed) (?:\w+ ){0,3}informed consent ?\.|\bconsent was obtained\b",
            r"\b(?:work|research|study) (?:was|is|has been) (?:\w+ )?(?:funded|supported) (?:in part )?by\b",
            r"^(?:we|the authors) (?:also |would like to |wish to )*(?:thank|acknowledge)\b",
            r"©|\ball rights reserved\b|\bcreative commons\b|\bcorresponding author\b|https? ?:|\bwww ?\.",
        )
    )
)


def _is_whole(text: str, is_cased: bool) -> bool:
    if not _WHOLE.search(text) or (is_cased and _STARTS_MIDWAY.match(text)):
        return False
    # An interval such as (0, 1] mixes the two kinds, and "a)" has no opening bracket.
    unopened = text.count(")") + text.count("]") - text.count("(") - text.count("[")
    return unopened == 0 or 0 < unopened <= len(_LIST_LABEL.findall(text))


def is_cased(texts: Sequence[str]) -> bool:
    """The arXiv and PubMed sets are all in lower case, where a small first letter is no sign of a fragment."""
    return 2 * sum(text[:1].isupper() for text in texts) > len(texts)


def is_readable(text: str, cased: bool) -> bool:
    is_prose = len(_WORD.findall(text)) >= _FEWEST_WORDS_SHARE * len(text.split())
    return is_prose and _is_whole(text, cased) and not _BOILERPLATE.search(text.lower())
