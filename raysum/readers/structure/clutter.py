"""Telling prose from what a page leaves among it: captions, notices, footnotes, formulas and table rows."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from raysum.readers.structure.blocks import BULLET, FORMULA
from raysum.readers.structure.hyphens import Joiner

DISPLAY_NAME = (
    r"(?i:(?:supplementa(?:ry|l) |extended data |appendix |e)?"
    r"(?:tab(?:le|la|ela|leau|elle|\.)|[cq]uadro|algorithm|listing"
    r"|fig(?:ure|ura)?\.?|abb(?:ildung|\.)|gr[aá]fico|scheme|chart|plate|exhibit|box|video|movie))"
)
_DISPLAY = DISPLAY_NAME + (
    r" ?(?:[A-Z]?\.?\d{1,3}(?:[.-]\d{1,2})?+[A-Za-z]?|[IVX]{1,5}\b)"
    r"(?:[—–-](?:figure supplement|source data) \d{1,2})?"
)
_LABEL = re.compile(rf"{_DISPLAY}[.:]?")
# "Table 3 ANOVA results show" opens a sentence.
_POINTER = re.compile(
    rf"{_DISPLAY} (?:[^\s.:|—]{{1,20}} ){{0,4}}"
    r"(?:show|list|give|present|summari[sz]e|illustrate|depict|compare)s? [a-zA-Z]"
)
_CAPTION = re.compile(
    rf"{_DISPLAY}(?: ?[:|—]|\.(?: |$)| [-–] | (?=[A-Z]|\([aA]\) [A-Z])| \(?(?i:continued)\b|$)|(?:Table|Figure)?: [A-Z]"
)
KEYWORDS = re.compile(
    r"(?:(?:additional )?key ?-?words?(?: and phrases)?|index terms|palabras.clave|palavras.chave|mots.cl[eé]s"
    r"|schl[uü]sselw[oö]rter|descri(?:ptor|tor)e?s|ccs concepts|general terms|subject (?:terms|headings)"
    r"|(?:pacs|jel|msc)(?: numbers| classification| codes?)?|(?:\d{4} )?(?:ams |mathematics )subject classification)\b"
    r"|categories and subject descriptors|acm reference format",
    re.IGNORECASE,
)
# How the publisher's notes about an article begin.
IMPRINT = re.compile(
    r"(?:(?:\W ?)?correspond(?:ence|ing authors?)(?: to)?|e-?mails?(?: address(?:es)?)?|citation|(?:academic )?editor"
    r"|copyright|(?:present|current) address|authors?[’']s?[’']? address(?:es)?|running (?:title|head)|word count"
    r") ?(?:[:—–]|\. |- )|(?:\W ?)?correspond(?:ence to|ing author)|how to cite|(?:to )?cite this|preprint submitted"
    r"|permission to (?:make digital|copy without)|copyright (?:©|\(c\)|c ?©|\d{4}|held|is held)|(?:c ?)?©|\(c\) \d{4}"
    r"|this (?:work|article) is (?:licensed|distributed) under|this is an open.access|arxiv: ?\d"
    r"|(?:published|under review) as a (?:conference|workshop) paper"
    r"|(?:manuscript )?(?:received|accepted|published(?: online)?):? (?:on )?(?:\d|\w+\.? \d)[^;]{0,18}\d{4}"
    r"|(?:acm )?is[bs]n:? \d|(?:doi:? ?(?:10\.|http)|https?://(?:dx\.)?doi\.org/)\S+$",
    re.IGNORECASE,
)
# Where there is no page to look at, these words are all that sets a note apart from the text.
_NOTICE = re.compile(
    rf"(?:{KEYWORDS.pattern}|funding|competing interests|conflicts? of interests?|data availability(?: statement)?"
    r"|footnote \S{1,3}) ?(?:[:—–]|\. |- )|key ?words (?-i:[A-Z])|categories and subject descriptors"
    r"|acm reference format|(?:proceedings of (?:the )?(?-i:[A-Z\d])|downloaded from )(?!.{0,200}\b(?:we|was|were)\b)"
    r"|doi:? ?(?:10\.|http)|(?:https?://|www\.)\S++$|continued(?: on next page)?$"
    rf"|\d{{1,2}}(?:st|nd|rd|th) (?:\w+ ){{0,2}}conference on|page \d+(?: of \d+)?$|{IMPRINT.pattern}",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"[∗†‡¶]|§(?! ?\d)|\*{1,3}+(?![^*]{1,80}+(?<=[\w.:])\*)(?:[A-Za-z]|(?<=\*\*) )"
    r"|\d{1,2}(?:[A-Z][a-z]{1,20} [a-z]| ?https?:| e\.g\.)"
)
_ENDED = re.compile(r"""[.?!…。！？।؟]["'”’)\]]{0,3}(?: ?\[[\d, –-]{1,30}\]|(?!,)[\d,–⁰¹²³⁴-⁹]{1,9})?$""")
_WORD = re.compile(r"""[("'“‘\[]?[^\W\d_]{2}[^\s\d=_^{}\\]*+|[aAI]""")
_OPERATOR = re.compile(r"[=≤≥∑∏∫∈≈←→]|\\[a-z]{3}")
_NOT_AN_ITEM = re.compile(r"[a-z](?![.)] )|[,;)]")
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\b")
_ENTRY = re.compile(
    r"(?:• )?(?:\[[\w+ ]{1,20}\] [A-Z]|(?:\d{1,3}\.? )?"
    r"(?:[A-Z][\w’'-]{1,30}(?:, [A-Z]\.| [A-Z]{1,3}[,.] )|(?:[A-Z]\. ?){1,3}[A-Z][\w’'-]{1,30}(?:[,.]| and) ))"
)
_NARRATIVE = re.compile(r"\b(?:[Ww]e|was|were|had|showed|found|proposed|reported|received|used)\b")
_UNWANTED = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff\ud800-\udfff]")
_CONTROLS = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f]")
LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_MARKS = "".join(map(chr, range(1, 9)))
_SHORTEST_CLAUSE = 6
# How many footnotes and the like may stand between the halves of a paragraph.
_INTERRUPTIONS = 3


def printable(text: str) -> str:
    """Without control characters, which mark citations here, or ligatures."""
    text = _UNWANTED.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(LIGATURES))


def tidy(text: str) -> str:
    """With one kind of line break, and no control characters but tabs and page breaks."""
    return _CONTROLS.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", ""))


def is_ended(text: str) -> bool:
    """Whether a line or paragraph stops where a sentence does."""
    end = text[-60:].rstrip(_MARKS + " ")
    if found := _ENDED.search(end):
        return not (end[found.start() - 1 : found.start()].isdigit() and end[found.start() + 1 :][:1].isdigit())
    return False


def is_label(text: str) -> bool:
    """Whether this is "Figure 1" or the like, and no more."""
    return bool(_LABEL.fullmatch(text))


def is_caption(text: str) -> bool:
    return bool(_CAPTION.match(text)) and not _POINTER.match(text)


def is_notice(text: str) -> bool:
    """Whether it is about the article: its keywords, dates or copyright."""
    return bool(_NOTICE.match(text))


def is_noise(text: str) -> bool:
    """Whether it is mostly symbols and numbers, with no clause among them."""
    tokens = text.split()
    words = [bool(_WORD.fullmatch(token)) for token in tokens]
    if sum(words) > 0.6 * len(words) or (any(words) and text.startswith(BULLET)):
        return False
    lower = sum(word and token.islower() and len(token) > 1 for word, token in zip(words, tokens, strict=True))
    if is_ended(text) and lower >= (1 if words[0] and not _OPERATOR.search(text) else 2) and lower > len(words) / 10:
        return False
    return lower < 0.3 * len(words) + 1 and not _has_clause(tokens, words)


def is_reference_list(text: str) -> bool:
    return len(_YEAR.findall(text)) * 25 > text.count(" ") > 50 and text.count(".") * 4 > text.count(" ")


def prose(paragraphs: list[str], joiner: Joiner) -> list[str]:
    """The paragraphs under one heading without the clutter, and whole again where it had cut them in two."""
    kept: list[list[str]] = []
    formula = False
    for text in _uncluttered(paragraphs):
        if text == FORMULA:
            if kept and not formula and not is_ended(kept[-1][-1]):
                kept[-1].append(FORMULA)
            formula = True
            continue
        first_half = _first_half(kept) if _NOT_AN_ITEM.match(text) and (formula or not _is_scrap(text)) else None
        if first_half:
            first_half.append(text)
        elif not _is_scrap(text) or text[0].isupper():
            kept.append([text])
        formula = False
    return [text for pieces in kept if not _is_scrap(text := joiner.join(pieces))]


def _has_clause(tokens: list[str], words: list[bool]) -> bool:
    run = 0
    for token, word in zip(tokens, words, strict=True):
        run = run + token.islower() if word else 0
        if run >= _SHORTEST_CLAUSE:
            return True
    return False


def _is_scrap(text: str) -> bool:
    """Whether it is too short to be anything but a label from a figure or a table."""
    short = len(text) < 60 and text.count(" ") + 1 < _SHORTEST_CLAUSE
    return short and not (is_ended(text) or text.endswith((":", ";", ",")) or text.startswith(BULLET))


def _first_half(kept: list[list[str]]) -> list[str] | None:
    for pieces in reversed(kept[-_INTERRUPTIONS - 1 :]):
        if len(pieces) == 1 and _is_scrap(pieces[0]) and pieces is not kept[-1]:
            continue
        if not is_ended(pieces[-1]) and (pieces is kept[-1] or not pieces[-1].endswith((":", FORMULA))):
            return pieces
    return None


def _uncluttered(paragraphs: list[str]) -> Iterator[str]:
    after_label = False
    for listed, group in groupby(paragraphs, key=lambda text: bool(_ENTRY.match(text) and _YEAR.search(text))):
        run = list(group)
        # Three or more entries in a row are a reference list that has lost its heading.
        if listed and len(run) >= 3 and 2 * sum(bool(_NARRATIVE.search(text)) for text in run) <= len(run):
            continue
        for text in run:
            if text == FORMULA:
                yield text
            elif after_label or is_caption(text) or is_notice(text) or _FOOTNOTE.match(text):
                pass
            elif not is_noise(text):
                yield text
            elif _OPERATOR.search(text):
                yield FORMULA
            after_label = is_label(text)
