"""The words and marks by which the parts of a printed paper announce themselves."""

import re

from raysum.text.kinds import heading_words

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
ABSTRACT = re.compile(
    r"(?:structured )?abstract|summary|resumen|resumo|r[eé]sum[eé]|zusammenfassung|riassunto", re.IGNORECASE
)
_SIDE_ABSTRACT = re.compile(
    r"(?:author|authors|author s|lay|plain language|editor s|editors) summary|(?:graphical|visual) abstract|highlights"
    r"|significance(?: statement)?|key (?:points|messages)|(?:table of )?contents|article info(?:rmation)?"
)
_REFERENCES = re.compile(
    r"(?:\d+ |[ivx]+ )?(?:references?(?: and notes| cited| list)?|bibliography|(?:literature|works) cited"
    r"|notes and references|referencias(?: bibliograficas)?|bibliografia|bibliographie|literatur(?:verzeichnis)?)"
)
_APPENDIX = re.compile(r"(?:\w{1,2} )?(?:appendix|appendices|annex|anexos?|apendices?)\b.*")
_CLOSING = re.compile(
    r"agradecimi?entos|remerciements|danksagung|colaboradores|colaboracion|contribuci\w+ de .*autor\w*"
    r"|grant information|open peer review|author affiliations|about the authors?|orcid(?: i ?ds?)?"
)
_SPACED_OUT = re.compile(r"(?<!\S)(?:[^\W\d] ){4,}[^\W\d](?!\w)")
_FINAL = re.compile(r"[.?!:。][\"'’”)\]]*(?:(?<=\D.)[\d,–-]+| ?\[[\d, –-]+\])?$")


def ends_sentence(text: str) -> bool:
    """A citation after the full stop doesn't hide it."""
    return bool(_FINAL.search(text[-40:]))


def closed_up(text: str) -> str:
    """ "A B S T R A C T" as one word."""
    return _SPACED_OUT.sub(lambda letters: letters[0].replace(" ", ""), text)


def is_abstract(heading: str) -> bool:
    return bool(ABSTRACT.fullmatch(heading_words(closed_up(heading))))


def is_side_abstract(heading: str) -> bool:
    """Whether a section is one of those that stand beside the abstract, and are neither it nor the body."""
    return bool(_SIDE_ABSTRACT.fullmatch(heading_words(heading)))


def is_references(heading: str) -> bool:
    return len(heading) < 60 and bool(_REFERENCES.fullmatch(heading_words(closed_up(heading))))


def is_appendix(heading: str) -> bool:
    return bool(_APPENDIX.fullmatch(heading_words(heading)))


def is_closing(heading: str) -> bool:
    """Back matter that XML marks up as such, and that in print has only its heading to go by."""
    return bool(_CLOSING.fullmatch(heading_words(heading)))
