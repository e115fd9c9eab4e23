"""The words and marks by which the parts of a printed paper announce themselves."""

import re

from raysum.readers.structure.clutter import DISPLAY_NAME

BULLET = re.compile("[•●○◦▪■□‣➢►\uf0a7\uf0b7] ?")
NUMBERED = re.compile(
    r"(?:(?P<arabic>(?:[1-9]\d?|[A-H](?=\.\d))(?:\.\d\d?)*)\.?|(?P<roman>[IVX]{1,5})\.|(?P<letter>[A-Z])\."
    r"|(?P<item>\(?(?:\d\d?|[a-z]|[ivx]{1,4})\)))(?: \|)? (?=\S)"
)
CAPTION = re.compile(
    rf"{DISPLAY_NAME}"
    r" ?(?:[A-Z]?\.?\d+(?:[.-]\d+)?[a-z]?|[IVX]+)\b(?P<rest> ?[.:|–—-](?!\d)|$| (?=[A-Z(]))?"
)
TABLE = re.compile(r"(?i:tab|[cq]uadro|algorithm|listing)")
STATEMENT = re.compile(r"(?i:theorem|lemma|proposition|corollary|definition|remark|example|fig\w*\.?|table) \d|Proof\b")
TABLE_NOTE = re.compile(r"(?i:notes?|sources?|fuente|fonte|notas?|abbreviations?|legend) ?[.:]|[*†‡§]")
_SPACED_OUT = re.compile(r"(?<!\S)(?:[^\W\d] ){4,}[^\W\d](?!\w)")
_FINAL = re.compile(r"[.?!:。][\"'’”)\]]*(?:(?<=\D.)[\d,–-]+| ?\[[\d, –-]+\])?$")


def ends_sentence(text: str) -> bool:
    """A citation after the full stop doesn't hide it."""
    return bool(_FINAL.search(text[-40:]))


def closed_up(text: str) -> str:
    """ "A B S T R A C T" as one word."""
    return _SPACED_OUT.sub(lambda letters: letters[0].replace(" ", ""), text)
