"""Which sentences of a paper can stand in a summary: whole ones, that say something of the research."""

import re
from collections.abc import Sequence

# A citation's number may follow the full stop.
_WHOLE = re.compile(r"""(?:[.!?][\s"'’”)\]]*|[a-z)]\.\[?[\d⁰¹²³⁴-⁹][\d⁰¹²³⁴-⁹,–-]{0,20}\]?)$""")
_STARTS_MIDWAY = re.compile(r"[,;:.)\]=+]|(?!de novo|(?:in|ex) (?:vi|si))(?:[a-z]{2,}|a)[ ,]")
_LIST_LABEL = re.compile(r"(?<!\S)(?:\d|[a-z]|[ivx]+) ?\)")
_TOKEN = re.compile(r"(?<!\S)[^\s\w]*+\w")
_WORD = re.compile(r"(?<!\S)[(\"'‘“]?[^\W\d_]{2}")
_FEWEST_WORDS_SHARE = 0.4

_SUPPLEMENT = r"supplementa(?:ry|l) (?:tables?|fig\w*|files?|materials?|data|appendix|information|methods)"
_DISPLAY = rf"(?:tables?|fig(?:ure)?s?|sections?|appendix|additional file|{_SUPPLEMENT})\b"
_NUMBER = r"(?:s?\d|[ivx]+\b|[a-h]\b|\[)"
_NUMBERED = rf"{_DISPLAY}[ .]*{_NUMBER}"
# "Table 2 shows that ..." goes on to a finding.
_NO_FINDING = r"(?!.*(?:\bthat\b|\bthan\b|\d ?%))"
_POINTERS = (
    rf"^{_NUMBERED}{_NO_FINDING}",
    rf"^(?:\w+ ?, )?in (?:the (?:next|following|last|final) sections?|sec(?:tions?)?\b[ .]*{_NUMBER}){_NO_FINDING}",
    rf"^(?:this|the (?:next|following)) (?:sub)?sections?\b{_NO_FINDING}",
    r"\b(?:is|are|be) (?:\w+ )?(?:\w+ed|shown|given|found|seen) in (?:the )?"
    rf"{_DISPLAY}(?:.{{0,9}} and {_DISPLAY})?.{{0,16}}$",
    rf"^see\b|^we (?:present|report|show|list|give) .{{0,40}} in {_NUMBERED}.{{0,8}}$",
    r"\b(?:paper|article|work) (?:is (?:organi[sz]ed|structured|arranged|laid out)|proceeds) (?:as|in)\b",
    r"\bsections? \d[\d.]* (?:describes|presents|discusses|concludes|introduces|reviews|gives)\b",
)
_STATEMENTS = (
    r"\bapproved by .{0,120}\b(?:ethic|review board|irb\b)|\bethic\w* .{0,25}approval|\bdeclaration of helsinki",
    r"\b(?:g[ai]ve|provided?|signed) (?:\w+ ){0,3}consent(?: ?\.| before| prior| to particip| for particip)",
    r"\bconsent (?:was|will be) (?:obtained|given|provided|sought)\b",
    r"\b(?:work|research|study) (?:was|is|has been) (?:\w+ )?(?:funded|supported) (?:in part )?by\b",
    r"^funding(?: ?:| (?:was|is) provided| for this)",
    r"^(?:we|the authors) (?:also |would like to |wish to )*(?:thank|acknowledge|are grateful)\b",
    r"\b(?:declares?|ha(?:ve|s)|reports?) (?:that they have )?no (?:\w+ )?(?:conflicts? of|competing) interest",
    r"©|\ball rights reserved\b|\bcreative commons\b|\bcorresponding author\b|https? ?:|\bwww ?\.",
)
_BOILERPLATE = re.compile("|".join((*_POINTERS, *_STATEMENTS)))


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
    is_prose = len(_WORD.findall(text)) >= _FEWEST_WORDS_SHARE * len(_TOKEN.findall(text))
    return is_prose and _is_whole(text, cased) and not _BOILERPLATE.search(text.lower())
