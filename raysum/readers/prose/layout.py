"""Lines of plain text to headings and paragraphs, whether or not the lines were wrapped."""

import re
from collections.abc import Iterator

from raysum.readers.prose.text_lines import WIDEST_WRAP, lines_of, wrap_width
from raysum.readers.structure.blocks import BULLET, Block
from raysum.readers.structure.clutter import is_caption, is_ended, is_label, is_noise, is_notice
from raysum.readers.structure.headings import Heading
from raysum.readers.structure.hyphens import Joiner
from raysum.text.kinds import is_abstract_label, is_administrative

_BULLET = re.compile(r"[•●○◦▪■□·‣➢►] ?|[-–*+] ")
_ITEM = re.compile(r"(?:\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.) ")
_ENTRY = re.compile(r"\[\d{1,3}\] [A-Z]")
_BARE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2}){0,3}\.?|[IVX]{1,4}\.")
_YEAR = re.compile(r"(?:19|20)\d\d")
_OPEN_END = re.compile(
    r"(?:[,(-]|\b(?:an?|the|and|or|of|in|on|to|for|with|by|from|via|using|see|is|are|was|were|that))$"
)
_LONGEST_HEADING = 14


class Layout:
    """`guess` is whether a line may be a heading by its looks alone, with no number or familiar name."""

    def __init__(self, text: str, guess: bool = True, number: tuple[int, ...] = (0,)) -> None:
        self.lines = lines_of(text)
        self._guess = guess
        self._joiner = Joiner(text)
        self._width = wrap_width(self.lines) if guess else None
        self._spaced = sum(line.apart for line in self.lines) > len(self.lines) / 12
        self.number = number

    def blocks(self, start: int = 0) -> Iterator[Block]:
        paragraph: list[str] = []
        listing = False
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
            elif not paragraph:
                listing = bool(_ITEM.match(text)) and (listing or self.lines[index - 1].text.endswith(":"))
                paragraph.append(BULLET * listing + text)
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
            # "Table 2" may be the next words of a sentence, but "Table 2:" and a line that opens with a sign are not.
            labelled = ":" in line.text[:14] or not line.text[0].isalnum()
            return not (line.apart or ended or labelled) and (full or self.runs_on(index - 1))
        if _BULLET.match(line.text) or _ITEM.match(line.text) or _ENTRY.match(line.text):
            listing = opening.startswith(BULLET) or _ITEM.match(opening) or _ENTRY.match(opening)
            return full and not (line.apart or ended or listing or before.endswith(":"))
        if line.apart:
            # An empty line within a sentence comes from double spacing or a page break.
            return full and not ended and not is_caption(opening) and not is_notice(opening) and line.text[0].islower()
        if (is_caption(opening) or is_notice(opening)) and line.text[0].isupper() and not self.runs_on(index - 1):
            # Where nothing marks a paragraph's end, the rest of a caption can't be told from the prose after it.
            return full and ended and self._spaced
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
        if len(line.text) > WIDEST_WRAP or is_caption(line.text):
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
        registration = self._guess and is_abstract_label(name) and is_administrative(name)
        if registration or (heading.is_familiar and not (heading.is_appendix and name.count(" ") > 1)):
            return heading if self._stands_alone(index, heading, clear) else None
        if self.runs_on(index) or is_noise(name) or "=" in name or not self._heads_prose(index, heading):
            return None
        if heading.number:
            sentence = name.endswith((".", ":")) and (len(heading.number) == 1 or name.count(" ") > 5)
            listed = index and _ITEM.match(self.lines[index - 1].text) and _ITEM.match(line.text) and not first
            free = clear or not self.is_full(index - 1)
            return heading if free and self._comes_next(heading.number, 3) and not (sentence or listed) else None
        alone = not self.is_full(index) or self.lines[index + 1].apart
        sentence = (is_ended(name) and not name.endswith("?")) or name.endswith(":") or is_notice(name)
        caption = index and is_label(self.lines[index - 1].text)
        return heading if self._guess and clear and alone and not (sentence or caption) else None

    def _stands_alone(self, index: int, heading: Heading, clear: bool) -> bool:
        """Whether a familiar name is a heading here, and not a table's column or the end of "as in / Methods."."""
        if heading.name == "reference" and not any(_YEAR.search(line.text) for line in self.lines[index : index + 4]):
            return False
        if not clear and (heading.text.endswith(".") or _OPEN_END.search(self.lines[index - 1].text[-8:])):
            return False
        return bool(heading.number or heading.text.isupper() or self.lines[index].apart or not self.runs_on(index))

    def _comes_next(self, number: tuple[int, ...], step: int) -> bool:
        if not number or number <= self.number:
            return False
        return all(new - old <= step for new, old in zip(number, (*self.number, 0, 0, 0, 0), strict=False))

    def _heads_prose(self, index: int, heading: Heading) -> bool:
        """Whether running text follows, at once or after a subheading. A list item or a table's cell has none."""
        for position, line in enumerate(self.lines[index + 1 : index + 4], index + 1):
            below = Heading(line.text[:WIDEST_WRAP])
            if heading.number and below.number:
                return below.number[:-1] == heading.number
            if is_noise(line.text[:400]) or below.is_familiar:
                return False
            if is_ended(line.text) or len(line.text) > WIDEST_WRAP or self.is_full(position):
                return True
        return False
