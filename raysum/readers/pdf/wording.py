"""From lines of type to a paragraph's text: hyphens, ligatures, accents and superscripts."""

import re
import unicodedata
from collections import Counter
from itertools import groupby, pairwise

from raysum.readers.pdf.lines import Line, plain_text
from raysum.readers.pdf.markers import Markers
from raysum.readers.pdf.pages import Word
from raysum.readers.structure.clutter import LIGATURES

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
_TERM = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_PART = re.compile(r"([^\W\d_]+)-$")
_FIRST_PART = re.compile(r"[^\W\d_]+")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/_=-]$|https?:$")
# These are words of their own too, but at a line's end they are nearly always syllables.
_PREFIXES = frozenset("con dis for how inter mis out over per pre pro sub the there under where with".split())  # noqa: SIM905
_SUFFIXES = frozenset("able ably age ally ance ant ate ing ion ions ity less ment ness out ted ties".split())  # noqa: SIM905
_COMPOUNDING = frozenset("self well cross half".split())  # noqa: SIM905
_COMPOUNDED = frozenset("based related specific dependent like free term level scale wide up".split())  # noqa: SIM905


def tidy(text: str) -> str:
    """Ordinary characters in place of those that only typesetting needs."""
    if text.isascii() and text.isprintable():
        return text
    # pdfium hands over UTF-16 code units.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _TEX_LIGATURE.sub(lambda found: _TEX_LIGATURES[found[0]], text).translate(_PLAIN_LETTERS)
    text = re.sub("[\xad‐‑]$", "-", text).replace("‐", "-")
    return _UNPRINTABLE.sub("", text)


class Wording:
    """Joins lines by the paper's own habits: how it spells its words elsewhere, and how it cites."""

    def __init__(self, lines: list[Line]) -> None:
        self._terms: Counter[str] = Counter()
        texts = [tidy(line.text).lower() for line in lines]
        breaks = []
        for before, text in pairwise(["", *texts]):
            terms = _TERM.findall(text)
            if terms and (left := _LAST_PART.search(before[-40:])):
                breaks.append((left[1], terms.pop(0).partition("-")[0]))
            for term in terms[:-1] if text.endswith("-") else terms:
                self._terms.update(map("-".join, pairwise(term.split("-"))) if "-" in term else [term])
        # Word processors break lines only at the hyphens that the author typed.
        split_words = sum(left + right in self._terms for left, right in breaks)
        self._hyphenates = split_words > 0.2 * len(breaks) or len(breaks) > 0.06 * len(lines)
        self._markers = Markers(lines)

    def paragraph(self, lines: list[Line], skip: int = 0) -> str:
        """The lines' text without citations, and without the first `skip` words."""
        texts = []
        for line in lines:
            texts.append(self._line(line, line.words[skip:]))
            skip = max(0, skip - len(line.words))
        return self._markers.remove(self.join(texts))

    def join(self, texts: list[str]) -> str:
        parts: list[str] = []
        for text in filter(None, texts):
            if parts:
                parts[-1] = self._line_end(parts[-1], text)
            parts.append(text)
        joined = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], "".join(parts))
        return unicodedata.normalize("NFC", " ".join(joined.replace("‘‘", "“").replace("’’", "”").split()))

    def _line(self, line: Line, words: list[Word]) -> str:
        text = ""
        for raised, group in groupby(words, line.is_raised):
            run = list(group)
            piece = tidy(plain_text(run))
            text += " " * run[0].spaced + (self._markers.superscript(text, piece) if raised else piece)
        return text.strip()

    def _line_end(self, line: str, following: str) -> str:
        """`line` as it must end for `following` to be appended."""
        end = line[-200:].rpartition(" ")[2]
        if _OPEN_ADDRESS.search(end) or (len(end) > 1 and end[-1] in "–—/"):
            return line
        if len(end) < 2 or end[-1] != "-":
            return line + " "
        left, right = _LAST_PART.search(end), _FIRST_PART.match(following)
        if not (left and right) or (right[0][0].isupper() and not (left[1] + right[0]).isupper()):
            return line
        before, after = left[1].lower(), right[0].lower()
        whole, compound = self._terms[before + after], self._terms[f"{before}-{after}"]
        if whole or compound:
            return line[:-1] if whole >= compound else line
        if after in ("and", "or", "to"):
            return line + " " * ("-" not in following.partition(" ")[0])
        if not self._hyphenates or before in _COMPOUNDING or after in _COMPOUNDED or len(before) == 1:
            return line
        in_chain = following[right.end() :].startswith("-") and before in self._terms and after in self._terms
        are_words = in_chain or all(len(part) > 2 and part in self._terms for part in (before, after))
        return line if are_words and before not in _PREFIXES and after not in _SUFFIXES else line[:-1]
