"""The lines of plain text that have words in them, without rules, tables and page furniture."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from raysum.readers.structure.clutter import is_ended, is_label
from raysum.readers.structure.headings import Heading

WIDEST_WRAP = 140

_RULE = re.compile(r"([-=~*_^#+])\1{2,}+")
_COLUMN_GAP = re.compile(r"(?<=\S)(?: {3}|\t| \|)[ \t]*+(?=\S)")
_PAGE_NUMBER = re.compile(r"[-– ]{0,3}\d{1,4}[-– ]{0,3}")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    apart: bool
    """Whether a blank line or an indent comes before it."""
    width: int
    level: int | None = None
    """Set if it is underlined."""


def lines_of(text: str) -> list[Line]:
    lines: list[Line] = []
    levels: dict[str, int] = {}
    apart, indent = True, 0
    for raw in _without_page_furniture(text):
        words = " ".join(raw.split())
        if rule := _RULE.fullmatch(words):
            if not apart and abs(len(lines[-1].text) - len(words)) <= 3:
                level = levels.setdefault(rule[1], len(levels) + 1)
                lines[-1] = Line(lines[-1].text, True, lines[-1].width, level)
            apart = True
        elif not words or _is_table_row(raw):
            # Left alone, a table's label would take the prose below the table for its caption.
            if words and lines and is_label(lines[-1].text):
                lines.pop()
            apart = True
        else:
            previous, indent = indent, len(raw) - len(raw.lstrip())
            indented = bool(lines) and indent > previous and is_ended(lines[-1].text)
            lines.append(Line(words, apart or indented, len(words)))
            apart = False
    return _with_whole_headings(lines)


def _with_whole_headings(lines: list[Line]) -> list[Line]:
    """With the last word or two of a long numbered heading back on its line."""
    whole: list[Line] = []
    for line in lines:
        last = whole[-1] if whole else line
        if 35 < last.width < 90 and line.width < 25 and last is not line and not line.apart and not is_ended(line.text):
            name = Heading(last.text).unnumbered
            titled = name != last.text and all(word[0].isupper() or len(word) < 5 for word in name.split())
            if titled and not is_ended(name) and line.text[0].isupper() and not Heading(line.text).number:
                whole[-1] = replace(last, text=f"{last.text} {line.text}", width=line.width)
                continue
        whole.append(line)
    return whole


def _is_table_row(line: str) -> bool:
    cells = _COLUMN_GAP.split(line)
    # Justified text has wide gaps too, but between words.
    lower = sum(word.isalpha() and word.islower() for word in line.split()) if len(cells) > 2 else 0
    return len(cells) > 2 and (line.lstrip().startswith("|") or lower * 2 < len(line.split())) and not is_ended(line)


def _without_page_furniture(text: str) -> Iterator[str]:
    """The lines, less page numbers and running headers where form feeds show the pages."""
    pages = [page.strip("\r\n").splitlines() for page in text.split("\f")]
    if len(pages) < 3:
        yield from (line for page in pages for line in page)
        return
    edges = []
    for page in pages:
        filled = [index for index, line in enumerate(page) if line.strip()]
        edges.append({index: re.sub(r"[\d\s]+", "", page[index]) for index in filled[:2] + filled[-2:]})
    counts = Counter(shape for edge in edges for shape in set(edge.values()))
    seen: set[str] = set()
    for page, edge in zip(pages, edges, strict=True):
        for index, line in enumerate(page):
            shape = edge.get(index)
            # The title is often the running header too.
            title = not seen and bool(shape)
            if shape is None or title or not (counts[shape] >= 3 or _PAGE_NUMBER.fullmatch(line.strip())):
                yield line
            if shape:
                seen.add(shape)


def wrap_width(lines: list[Line]) -> int | None:
    """The width at which the text is wrapped, if it is: most of it is then in lines that stop in mid-sentence."""
    total = sum(line.width for line in lines)
    broken = sorted(line.width for line in lines if 25 <= line.width <= WIDEST_WRAP and not is_ended(line.text))
    return broken[len(broken) * 3 // 4] if sum(broken) > 0.4 * total and len(broken) > 1 else None
