"""Lines of plain text to headings and paragraphs, whether or not the lines were wrapped."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from raysum.text.readers.clutter import BULLET, is_caption, is_ended, is_label, is_noise, is_notice
from raysum.text.readers.headings import Block, Heading
from raysum.text.readers.hyphens import Joiner

_RULE = re.compile(r"([-=~*_^#+])\1{2,}+")
_COLUMN_GAP = re.compile(r"(?<=\S)(?: {3}|\t| \|)[ \t]*+(?=\S)")
_BULLET = re.compile(r"[•●○◦▪■□·‣➢►] ?|[-–*+] ")
_ITEM = re.compile(r"(?:\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.) ")
_ENTRY = re.compile(r"\[\d{1,3}\] [A-Z]")
_PAGE_NUMBER = re.compile(r"[-– ]{0,3}\d{1,4}[-– ]{0,3}")
_BARE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2}){0,3}\.?|[IVX]{1,4}\.")
_YEAR = re.compile(r"(?:19|20)\d\d")
_OPEN_END = re.compile(
    r"(?:[,(-]|\b(?:an?|the|and|or|of|in|on|to|for|with|by|from|via|using|see|is|are|was|were|that))$"
)
_WIDEST_WRAP = 140
_LONGEST_HEADING = 14


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    apart: bool
    """Whether a blank line or an indent comes before it."""
    width: int
    level: int | None = None
    """Set if it is underlined."""


class Layout:
    """`guess` is whether a line may be a heading by its looks alone, with no number or familiar name."""

    def __init__(self, text: str, guess: bool = True, number: tuple[int, ...] = (0,)) -> None:
        self.lines = _with_whole_headings(_lines(text))
        self._guess = guess
        self._joiner = Joiner(text)
        self._width = _wrap_width(self.lines) if guess else None
        self.number = number

    def blocks(self, start: int = 0) -> Iterator[Block]:
        paragraph: list[str] = []
        for index in range(start, len(self.lines)):
            text = self.lines[index].text
            if _BARE_NUMBER.fullmatch(text) and (self.lines[index].apart or not self._width):
                continue
            heading = self._heading(index, first=not paragraph)
            if paragraph and (heading or not self._continues(index, paragraph[0])):
                yield self._joiner.join(paragraph)
                paragraph = []
            if heading:
                self.number = heading.number or self.number
                yield heading
            elif not paragraph and (bullet := _BULLET.match(text)):
                paragraph.append(BULLET + text[bullet.end() :])
            else:
                paragraph.append(text)
        if paragraph:
            yield self._joiner.join(paragraph)

    def is_full(self, index: int) -> bool:
        """Whether the line ends because the next word didn't fit."""
        word = self.lines[index + 1].text.partition(" ")[0] if index + 1 < len(self.lines) else ""
        return self._width is not None and self.lines[index].width + len(word) >= 0.8 * self._width

    def runs_on(self, index: int) -> bool:
        """Whether the words on either side of the line's end say that the sentence goes on."""
        if index + 1 == len(self.lines) or self.lines[index + 1].apart:
            return False
        return self.lines[index + 1].text[0].islower() or bool(_OPEN_END.search(self.lines[index].text[-8:]))

    def _continues(self, index: int, opening: str) -> bool:
        line, before = self.lines[index], self.lines[index - 1].text
        full, ended = self.is_full(index - 1), is_ended(before)
        if is_label(opening) and before == opening:
            return not line.apart
        if is_caption(line.text) or is_notice(line.text):
            return not (line.apart or ended or ":" in line.text[:14]) and (full or self.runs_on(index - 1))
        if _BULLET.match(line.text) or _ITEM.match(line.text) or _ENTRY.match(line.text):
            listing = opening.startswith(BULLET) or _ITEM.match(opening) or _ENTRY.match(opening)
            return full and not (line.apart or ended or listing or before.endswith(":"))
        if line.apart:
            # Double spacing, or a page break.
            return full and not ended and not is_caption(opening) and not is_notice(opening) and line.text[0].islower()
        if self._width is None:
            return (
                self._guess
                and not ended
                and self.runs_on(index - 1)
                and not is_noise(before)
                and not is_caption(opening)
            )
        return full or (not ended and self.runs_on(index - 1) and not is_noise(before))

    def _heading(self, index: int, first: bool) -> Heading | None:
        line = self.lines[index]
        if len(line.text) > _WIDEST_WRAP or is_caption(line.text):
            return None
        heading = Heading(line.text, line.level)
        if index and _BARE_NUMBER.fullmatch(number := self.lines[index - 1].text):
            numbered = Heading(f"{number} {line.text}", line.level)
            heading = numbered if self._comes_next(numbered.number, 1) else heading
        if line.level:
            return heading
        name = heading.unnumbered
        if not name[0].isupper() or name.count(" ") >= _LONGEST_HEADING or name.endswith((",", ";")):
            return None
        clear = first or line.apart or is_ended(self.lines[index - 1].text)
        if heading.is_familiar and not (heading.is_appendix and name.count(" ") > 1):
            if heading.name == "reference" and not any(_YEAR.search(x.text) for x in self.lines[index : index + 4]):
                return None
            # The last word of a wrapped sentence can stand alone too: "as described in\nMethods."
            wrapped = not clear and (name.endswith(".") or bool(_OPEN_END.search(self.lines[index - 1].text[-8:])))
            return None if wrapped or (self.runs_on(index) and not name.isupper() and not heading.number) else heading
        if self.runs_on(index) or is_noise(name) or "=" in name or not self._heads_prose(index, heading):
            return None
        if heading.number:
            sentence = name.endswith((".", ":")) and (len(heading.number) == 1 or name.count(" ") > 5)
            listed = index and _ITEM.match(self.lines[index - 1].text) and _ITEM.match(line.text) and not first
            free = clear or not self.is_full(index - 1)
            return heading if free and self._comes_next(heading.number, 3) and not (sentence or listed) else None
        alone = not self.is_full(index) or self.lines[index + 1].apart
        open_ended = is_ended(name) and not name.endswith("?") or name.endswith(":") or _OPEN_END.search(name[-8:])
        if self._guess and clear and alone and not open_ended and not (index and is_label(self.lines[index - 1].text)):
            return None if is_notice(name) else heading
        return None

    def _comes_next(self, number: tuple[int, ...], step: int) -> bool:
        if not number or number <= self.number:
            return False
        return all(new - old <= step for new, old in zip(number, (*self.number, 0, 0, 0, 0), strict=False))

    def _heads_prose(self, index: int, heading: Heading) -> bool:
        """Whether running text follows, at once or after a subheading. A list item or a table's cell has none."""
        for position, line in enumerate(self.lines[index + 1 : index + 4], index + 1):
            below = Heading(line.text[:_WIDEST_WRAP])
            if heading.number and below.number:
                return below.number[:-1] == heading.number
            if is_noise(line.text[:400]) or below.is_familiar:
                return False
            if is_ended(line.text) or len(line.text) > _WIDEST_WRAP or self.is_full(position):
                return True
        return False


def _lines(text: str) -> list[Line]:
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
            apart = True
        else:
            previous, indent = indent, len(raw) - len(raw.lstrip())
            indented = bool(lines) and indent > previous and is_ended(lines[-1].text)
            lines.append(Line(words, apart or indented, len(words)))
            apart = False
    return lines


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


def _wrap_width(lines: list[Line]) -> int | None:
    """The width at which the text is wrapped, if it is: most of it is then in lines that stop in mid-sentence."""
    total = sum(line.width for line in lines)
    broken = sorted(line.width for line in lines if 25 <= line.width <= _WIDEST_WRAP and not is_ended(line.text))
    return broken[len(broken) * 3 // 4] if sum(broken) > 0.4 * total and len(broken) > 1 else None
