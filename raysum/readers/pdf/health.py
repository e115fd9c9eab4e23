"""Pages whose text can't be had: scanned, garbled or damaged."""

import re
import unicodedata
from itertools import groupby

from raysum.errors import Unreadable
from raysum.readers.pdf.pages import Page

SCANNED = "scanned or all picture, with no text"
_GARBLED = "garbled, as the fonts don't say which letters they draw"
_DAMAGED = "damaged"

_NO_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a\x7f-\x9f\ue000-\uf8ff\ufffd]")
_CAPTIONED = re.compile(r"\b(?:fig(?:ur[ea])?|table|plate|scheme)\.? ?S?\d", re.IGNORECASE)
# A library's download stamp has fewer words than this.
_STAMP_WORDS = 40
# Where letters were turned into outlines, each is a drawn shape, so the page has very many.
_OUTLINED_SHAPES = 800


def faults(pages: list[Page]) -> dict[int, str]:
    """Why each unreadable page is so, by its number. If that leaves next to nothing, the whole PDF is refused."""
    found = {page.number: fault for page in pages if (fault := _fault(page))}
    sound = [page for page in pages if page.number not in found]
    causes = list(found.values())
    if found and not any(len(page.words) >= _STAMP_WORDS for page in sound):
        cause = max(causes, key=causes.count)
    elif _is_cipher("".join(word.text for page in sound for word in page.words)):
        cause = _GARBLED
    elif not any(page.words for page in sound):
        raise Unreadable("a PDF with no text: blank, scanned or damaged")
    else:
        return found
    raise Unreadable(
        {
            SCANNED: "a scanned PDF, with pictures of pages and no text; run OCR on it first",
            _GARBLED: f"a PDF whose text is {_GARBLED}; run OCR on it first",
            _DAMAGED: "a damaged PDF, whose pages can't be loaded",
        }[cause]
    )


def report(found: dict[int, str]) -> str:
    """One line that names the pages left out."""
    parts = []
    for cause in dict.fromkeys(found.values()):
        numbers = [number for number, fault in found.items() if fault == cause]
        runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda n: n[1] - n[0])]
        spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        parts.append(f"pages {spans} are {cause}" if len(numbers) > 1 else f"page {spans} is {cause}")
    return f"only part of this PDF was read: {'; '.join(parts)}"


def _fault(page: Page) -> str | None:
    if page.broken:
        return _DAMAGED
    text = "".join(word.text for word in page.words)
    if len(text) > 100 and len(_NO_CHARACTER.findall(text)) > len(text) / 4:
        return _GARBLED
    drawn = page.pictured > 0.5 or page.shapes > _OUTLINED_SHAPES
    if drawn and len(page.words) < _STAMP_WORDS and not _CAPTIONED.search(" ".join(w.text for w in page.words)):
        return SCANNED
    return None


def _is_cipher(text: str) -> bool:
    """Whether glyph numbers stand in for letters. Every language in the Latin script has a third of vowels or more."""
    sample = unicodedata.normalize("NFD", text[:50_000]).lower()
    if len(sample) < 500:
        return False
    latin = len(re.findall("[a-z]", sample))
    if sum(map(str.isalnum, sample)) < 0.5 * len(sample):
        return True
    return latin > 0.5 * len(sample) and len(re.findall("[aeiouy]", sample)) < 0.3 * latin
