"""What a font's name and descriptor say about its look."""

import re
from dataclasses import dataclass

# A subset's tag: "ABCDEF+" by the standard, "Abcdef" before the names that some typesetters make up.
_SUBSET = re.compile(r"^[A-Z]{6}\+|^[A-Z][A-Za-z]{5}(?=Adv)|\+[0-9a-fA-F]{2}$")
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|semib)|-Medi|[-.](?:B|BI|Bd\w*|Sb\w*)$|^(?:CM|SF|EC)(?:SS)?(?:BX|SX|B\d)|^Lin\w+T[BZ]I?$"
)
_ITALIC = re.compile(r"(?i:ital|obli|slant)|It$|[-.]B?I$|^(?:CM|SF|EC)(?:BX)?(?:TI|SL|BI)|^Lin\w+T[BZ]?I$")
_MATH = re.compile(r"(?i:math|symbol)|^(?:CM(?:MI|SY|EX|BSY)|MS[AB]M|MT(?:MI|SY|EX)|RMTMI|r?[tp]x(?:mi|sy|ex))")
_FIXED = re.compile(r"(?i:mono(?!type)|courier|consol|menlo|typewriter)|MonL|^(?:CM|SF|EC)I?TT|^t1?xtt")
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18
_BOLD_WEIGHT = 600
_SAYS_REGULAR = re.compile(r"(?i:regu|roman$|book|light)")


@dataclass(frozen=True, slots=True)
class Font:
    name: str
    bold: bool = False
    italic: bool = False
    math: bool = False
    fixed: bool = False


def describe(name: str, flags: int, weight: int, stroked: bool, slanted: bool) -> Font:
    """`stroked` and `slanted` are how word processors fake a bold or italic face that they lack."""
    name = _SUBSET.sub("", name)
    # pdfium guesses the weight from the width of the stems, which many files state wrongly.
    heavy = bool(flags & _BOLD_FLAG) or (_BOLD_WEIGHT <= weight <= 900 and not _SAYS_REGULAR.search(name))
    return Font(
        name,
        bold=stroked or heavy or bool(_BOLD.search(name)),
        italic=slanted or bool(flags & _ITALIC_FLAG or _ITALIC.search(name)),
        math=bool(_MATH.search(name)),
        fixed=bool(_FIXED.search(name)),
    )
