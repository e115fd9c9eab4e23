"""The words and marks by which the parts of a printed paper announce themselves."""

import re

BULLET = re.compile("[•●○◦▪■□‣➢►\uf0a7\uf0b7] ?")
NUMBERED = re.compile(
    r"(?:(?P<arabic>(?:[1-9]\d?|[A-H](?=\.\d))(?:\.\d\d?)*)\.?|(?P<roman>[IVX]{1,5})\.|(?P<letter>[A-Z])\."
    r"|(?P<item>\(?(?:\d\d?|[a-z]|[ivx]{1,4})\)))(?: \|)? (?=\S)"
)
CAPTION = re.compile(
    r"(?i:(?:supplementa(?:ry|l) |extended data |appendix |e)?"
    r"(?:(?P<table>tab(?:le|la|ela|leau|elle|\.)|[cq]uadro|algorithm|listing)"
    r"|fig(?:ure|ura|\.)?|abb(?:ildung|\.)|gr[aá]fico|scheme|chart|plate|exhibit|box))"
    r" ?(?:[A-Z]?\.?\d+(?:[.-]\d+)?[a-z]?|[IVX]+)\b(?P<rest> ?[.:|–—-](?!\d)|$| (?=[A-Z(]))?"
)
STATEMENT = re.compile(r"(?i:theorem|lemma|proposition|corollary|definition|remark|example|fig\w*\.?|table) \d|Proof\b")
TABLE_NOTE = re.compile(r"(?i:notes?|sources?|fuente|fonte|notas?|abbreviations?|legend) ?[.:]|[*†‡§]")
KEYWORDS = re.compile(
    r"(?:additional )?key ?-?words?\b|index terms|palabras.clave|palavras.chave|mots.cl[eé]s|schl[uü]sselw[oö]rter"
    r"|descri(?:ptor|tor)e?s\b|(?:ccs concepts|acm reference format|pacs\b|jel\b|msc\b|general terms)"
    r"|(?:\d{4} )?(?:ams |mathematics )subject class|categories and subject|subject (?:terms|headings)",
    re.IGNORECASE,
)
# How the publisher's notes about an article begin.
IMPRINT = re.compile(
    r"©|\(c\) \d{4}|copyright\b(?: ?[:©]| \d{4})|(?:manuscript )?(?:received|accepted|published(?: online)?):? (?:on )?"
    r"(?:\d|\w+\.? \d)|(?:\W ?)?correspond(?:ence(?: to|:)|ing author)|e-?mail(?: address(?:es)?)?:"
    r"|(?:how to cite|cite this|to cite this|citation:)|this is an open.access|permission to make digital"
    r"|(?:doi:? ?|https?://(?:dx\.)?doi\.org/)10\.\S+$|running (?:title|head):|word count:|preprint submitted",
    re.IGNORECASE,
)
_SPACED_OUT = re.compile(r"(?<!\S)(?:[^\W\d] ){4,}[^\W\d](?!\w)")
_FINAL = re.compile(r"[.?!:。][\"'’”)\]]*(?:(?<=\D.)[\d,–-]+| ?\[[\d, –-]+\])?$")


def ends_sentence(text: str) -> bool:
    """A citation after the full stop doesn't hide it."""
    return bool(_FINAL.search(text[-40:]))


def closed_up(text: str) -> str:
    """ "A B S T R A C T" as one word."""
    return _SPACED_OUT.sub(lambda letters: letters[0].replace(" ", ""), text)
