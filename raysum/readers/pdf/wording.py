"""From lines of type to a paragraph's text: ligatures, accents and superscripts."""

import re
import unicodedata
from itertools import groupby

from raysum.readers.pdf.blocks import Block
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.lines import plain_text
from raysum.readers.structure.citations import RAISED
from raysum.readers.structure.clutter import LIGATURES
from raysum.readers.structure.hyphens import Joiner

# Where TeX's fonts keep them, in files that don't map glyphs to Unicode.
_TEX_LIGATURES = {
    **dict(zip("\x0b\x0c\x0e\x0f", ("ff", "fi", "ffi", "ffl"), strict=True)),
    **dict(zip("\x1b\x1c\x1d\x1e\x1f", ("ff", "fi", "fl", "ffi", "ffl"), strict=True)),
}
_TEX_LIGATURE = re.compile("[\x0b\x0c\x0e\x0f\x1b-\x1f](?=[a-z])|(?<=[a-z])[\x0b\x1b]")
_ACCENTS = dict(zip("´`¨ˆ˜ˇ˚¯˘˙˝", "\u0301\u0300\u0308\u0302\u0303\u030c\u030a\u0304\u0306\u0307\u030b", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([aeiouyıAEIOUY]|(?<=[ˇ˜])[A-Za-z])")
# Word processors address the Symbol font through the private use area.
_SYMBOL_FONT = {
    **dict(zip(range(0xF061, 0xF07B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **{0xF000 + ord(mark): mark for mark in "()+<=>"},
    **dict(zip((0xF044, 0xF0A3, 0xF0B0, 0xF0B1, 0xF0B3, 0xF0B4, 0xF0B7, 0xF0A7), "Δ≤°±≥×••", strict=True)),
}
_PLAIN_LETTERS = LIGATURES | _SYMBOL_FONT
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\ue000-\uf8ff\ufeff\ufffd-\uffff]")
_RAISED_NUMBERS = re.compile(r"[\[(]?[1-9]\d{0,2}(?: ?[,;–—−-] ?[1-9]\d{0,2})*[\])]?,?|[,–-]")
_NOTE_SIGN = re.compile(r"[*∗†‡§¶]+")
# An exponent follows a number, a unit, a lone letter or a short function.
_BASE = re.compile(r"(?:(?<![^\W\d_])(?:[kcdmnμµ]?m|[^\W\d_]|ft|sin|cos|tan|[Cc]hi|sp)|(?<![\w.,-])\d{1,3}(?:\.\d+)?)$")


def tidy(text: str) -> str:
    """Ordinary characters in place of those that only typesetting needs."""
    if text.isascii() and text.isprintable():
        return text
    # pdfium gives a rare character as two UTF-16 halves, which this joins again.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _TEX_LIGATURE.sub(lambda found: _TEX_LIGATURES[found[0]], text).translate(_PLAIN_LETTERS)
    text = re.sub("[\xad‐‑]$", "-", text).replace("‐", "-")
    return _UNPRINTABLE.sub("", text)


class Wording:
    def __init__(self, layout: Layout) -> None:
        self._joiner = Joiner("\n".join(tidy(line.text) for block in layout.blocks for line in block.lines))

    def paragraph(self, blocks: list[Block], skip: int = 0) -> str:
        """The blocks' text without the first `skip` words, and with its raised citations marked."""
        texts = []
        for line in (line for block in blocks for line in block.lines):
            text = ""
            for raised, group in groupby(line.words[skip:], line.is_raised):
                run = list(group)
                piece = tidy(plain_text(run))
                text += " " * run[0].spaced + (_superscript(text[-20:], piece) if raised else piece)
            texts.append(text.strip())
            skip = max(0, skip - len(line.words))
        text = _LOOSE_ACCENT.sub(
            lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], self._joiner.join(texts)
        )
        return unicodedata.normalize("NFC", " ".join(text.replace("‘‘", "“").replace("’’", "”").split()))


def _superscript(before: str, text: str) -> str:
    """What stands for the raised `text` after the rest of its line."""
    if _NOTE_SIGN.fullmatch(text) and not _BASE.search(before):
        return RAISED
    if _BASE.search(before) and not (before[-1].isalpha() and re.match(r"[\[(]\d|\d+[,–]\d|\d\d", text)):
        return f"^{text}" if before[-1].isdigit() and re.match(r"[-−–+]?\d", text) else text
    # A superscript that opens a word is an isotope's mass, not a citation.
    return RAISED if _RAISED_NUMBERS.fullmatch(text) and before[-1:] not in " ([/-" else text
