"""A PDF's pages as placed words.

pdfium runs in a process of its own. It isn't thread-safe, and a damaged file can make it crash, spin or fill memory.
"""

import json
import re
import signal
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from raysum.errors import Unreadable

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
MOST_PAGES = 1_000
MOST_CHARACTERS = 5_000_000
MOST_SECONDS = 120
MOST_MEMORY = 1 << 30


@dataclass(frozen=True, slots=True)
class Font:
    name: str
    bold: bool = False
    italic: bool = False
    math: bool = False
    fixed: bool = False


def _font(name: str, flags: int, weight: int, stroked: bool, slanted: bool) -> Font:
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


@dataclass(slots=True)
class Word:
    """A word, or the part of one that is in one style. Lengths are points from the page's top left corner."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: Font
    spaced: bool
    """Whether a space comes before it."""


@dataclass(slots=True)
class Page:
    number: int
    words: list[Word]
    """In the order in which they are drawn."""
    height: float = 0
    pictured: float = 0
    """The share of the page that images cover."""
    shapes: int = 0
    broken: bool = False


def load(data: bytes) -> tuple[list[Page], dict[str, str]]:
    """The pages and the metadata."""
    limits = map(str, (MOST_PAGES, MOST_CHARACTERS, MOST_SECONDS, MOST_MEMORY))
    command = [sys.executable, "-P", str(Path(__file__).with_name("extract.py")), *limits]
    try:
        run = subprocess.run(command, input=data, capture_output=True, check=False)
    except OSError as error:
        raise Unreadable(f"a PDF, and the process that reads it didn't start: {error.strerror}") from error
    if run.returncode > 0 and b"Traceback" in run.stderr:
        raise Unreadable(f"a PDF on which pdfium failed: {run.stderr.decode(errors='replace').splitlines()[-1]}")
    if run.returncode:
        raise _refusal("seconds" if run.returncode == -signal.SIGXCPU else "crash")
    return unpack(json.loads(run.stdout))


def unpack(extracted: dict[str, Any]) -> tuple[list[Page], dict[str, str]]:
    if "refusal" in extracted:
        raise _refusal(extracted["refusal"])
    fonts = [_font(*font) for font in extracted["fonts"]]
    pages, recognised = [], []
    for number, page in enumerate(extracted["pages"], 1):
        if page is None:
            pages.append(Page(number, [], broken=True))
            continue
        words = [
            Word(text, left, right, baseline, size, fonts[font], spaced)
            for text, left, right, baseline, size, font, spaced in page["words"]
        ]
        pages.append(Page(number, words, page["height"], page["pictured"], page["shapes"]))
        if page["recognised"]:
            recognised.extend(words)
    _measure_bitmap_fonts(pages)
    _steady(recognised)
    return pages, extracted["metadata"]


def _refusal(reason: str) -> Unreadable:
    memory = f"the limit of {MOST_MEMORY >> 20:,} MB of memory"
    causes = {
        "locked": "a locked PDF; save a copy without the password",
        "damaged": "a damaged or truncated PDF",
        "pages": f"a PDF past the limit of {MOST_PAGES:,} pages",
        "characters": f"a PDF past the limit of {MOST_CHARACTERS:,} characters",
        "seconds": f"a PDF past the limit of {MOST_SECONDS} seconds of processor time",
        "memory": f"a PDF past {memory}",
        "crash": f"a PDF that is damaged or past {memory}",
    }
    return Unreadable(causes[reason])


def _measure_bitmap_fonts(pages: list[Page]) -> None:
    """The bitmap fonts of old TeX files have no name and a size that means nothing, so go by their letters' width."""
    groups = defaultdict(list)
    for word in (word for page in pages for word in page.words if not word.font.name or word.size < 1.5):
        groups[word.font, word.size].append(word)
    for (_, size), words in groups.items():
        width = median((word.right - word.left) / len(word.text) for word in words)
        if not 0.2 * size < width < 1.5 * size:
            for word in words:
                word.size = max(round(2.1 * width, 1), 1)


def _steady(words: list[Word]) -> None:
    """OCR sizes each word to fit its picture. Sizes near the usual one are the same type."""
    usual = median(word.size for word in words) if words else 0
    for word in words:
        if abs(word.size - usual) < 0.15 * usual:
            word.size = usual
