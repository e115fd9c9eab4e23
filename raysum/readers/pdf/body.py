"""The body's paragraphs, each under its headings, from blocks that columns, pages and figures have cut apart."""

import re
from dataclasses import dataclass, field

from raysum.readers.pdf import labels
from raysum.readers.pdf.abstract import opens_abstract
from raysum.readers.pdf.blocks import Block
from raysum.readers.pdf.headings import TOP, Level, Levels, run_in_heading
from raysum.readers.pdf.labels import BULLET, KEYWORDS, NUMBERED, ends_sentence
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.purposes import Role, is_main_heading
from raysum.readers.pdf.wording import Wording
from raysum.readers.structure.sections import Paragraph, Place
from raysum.readers.xml.jats_text import FORMULA
from raysum.text.kinds import is_back_matter, section_kind

_YEAR = re.compile(r"\b(?:19|20)\d\d")
# Less prose than this before the introduction's heading is front matter.
_FRONT_WORDS = 250


@dataclass(slots=True)
class _Paragraph:
    place: Place
    runs: list[list[Block]]
    """A formula stands between one run of blocks and the next."""
    skip: int = 0
    """The words of its run-in heading."""


@dataclass(slots=True)
class _Open:
    """A heading whose section hasn't ended."""

    level: Level
    place: Place
    skipped: bool


@dataclass
class Body:
    layout: Layout
    roles: dict[Block, Role]
    wording: Wording
    kept: set[Block] = field(default_factory=set)
    last_page: int = 0
    """Where the references start, if they have a heading."""

    def read(self, blocks: list[Block]) -> list[Paragraph]:
        """`blocks` are those after the title, without the abstract."""
        blocks = self._without_front_matter(blocks)
        self._levels = Levels([block for block in blocks if self.roles[block] is Role.HEADING], self.layout)
        self._open: list[_Open] = []
        self._paragraphs: list[_Paragraph] = []
        self._small_print: Block | None = None
        self._ended = False
        self._number = 0
        before: Block | None = None
        for index, block in enumerate(blocks):
            role = self.roles[block]
            if role is Role.HEADING:
                text = labels.closed_up(self.wording.paragraph(block.lines)).rstrip(".:")
                listed = any(_YEAR.search(following.text) for following in blocks[index + 1 : index + 3])
                self._heading(text, self._levels.of(block), block.page, listed or labels.is_appendix(text))
            elif role is Role.FORMULA:
                if (last := self._last()) and last.runs[-1] and not last.runs[-1][-1].text.endswith("."):
                    last.runs.append([])
            elif role is not Role.ASIDE and self._is_text(block, before):
                self._text(block)
            before = block
        return [(paragraph.place, text) for paragraph in self._paragraphs if (text := self._words(paragraph))]

    def _without_front_matter(self, blocks: list[Block]) -> list[Block]:
        start, words, beside = None, 0, False
        for index, block in enumerate(blocks):
            if self.roles[block] is Role.HEADING:
                first = NUMBERED.match(block.text) and block.text.startswith(("1 ", "1. ", "I. ")) and not start
                if beside and _is_listed(block, blocks[index + 1 :]):
                    continue
                if first or (is_main_heading(block.text) and section_kind(block.text) == "introduction"):
                    return blocks[index if start is None or words < _FRONT_WORDS else start :]
                if is_main_heading(block.text):
                    return blocks[index if start is None else start :]
                beside = labels.is_abstract(block.text) or labels.is_side_abstract(block.text)
            elif opens_abstract(block) or KEYWORDS.match(block.text):
                beside = False
            elif self.roles[block] is Role.PROSE and self.layout.has_body_type(block) and not beside:
                if start is None and sum(word[0].isupper() for word in block.text.split()) < 0.5 * block.length:
                    start = index - (index > 0 and self.roles[blocks[index - 1]] is Role.HEADING)
                words += block.length
        return blocks[start:]

    def _heading(self, text: str, level: Level, page: int, listed: bool = True) -> None:
        """`listed` says that what follows looks like a list of references."""
        number = NUMBERED.match(text)
        count = int(number["arabic"]) if number and (number["arabic"] or "").isdigit() else 0
        if labels.is_references(text) or labels.is_appendix(text):
            # Among subsections, these words may be a topic's.
            is_topic = number or (self._open and self._open[0].level == TOP and not listed)
            if level == TOP or not is_topic:
                self._ended, self.last_page = True, page
        elif self._ended and level == TOP and self._resumes(text, count):
            self._ended, self.last_page = False, 0
        if self._ended:
            return
        self._number = count or self._number
        while self._open and (self._open[-1].level >= level or self._ends_skipping(text)):
            self._open.pop()
        outer = self._open[-1] if self._open else _Open(TOP, Place(), False)
        beside = not self._paragraphs and (labels.is_abstract(text) or labels.is_side_abstract(text))
        back = is_back_matter(text, nested=outer.place.kind not in (None, "discussion", "conclusion"))
        skipped = outer.skipped or beside or back or labels.is_closing(text)
        self._open.append(_Open(level, outer.place.under(text), skipped))
        self._small_print = None

    def _ends_skipping(self, heading: str) -> bool:
        return self._open[-1].skipped and (is_main_heading(heading) or bool(NUMBERED.match(heading)))

    def _resumes(self, heading: str, number: int) -> bool:
        """Whether the body goes on after the references, as methods do in some journals and chapters do in a thesis."""
        if number:
            return number == self._number + 1
        seen = {paragraph.place.kind for paragraph in self._paragraphs}
        named = is_main_heading(heading.lower().removeprefix("online "))
        return named and section_kind(heading) not in seen

    def _is_text(self, block: Block, before: Block | None) -> bool:
        layout, last = self.layout, self._last()
        if KEYWORDS.match(block.text) and not (last and block.text[0].islower()):
            return False
        if self.roles[block] is Role.FRAGMENT:
            if not (layout.has_body_type(block) or (self._small_print and block.is_like(self._small_print))):
                return False
            if block.tight and before in self.kept:
                return True
            listed = BULLET.match(block.text) or NUMBERED.match(block.text)
            near = before in self.kept or (before is not None and self.roles[before] in (Role.HEADING, Role.FORMULA))
            ending = bool(last and last.runs[-1] and not ends_sentence(last.runs[-1][-1].text))
            if ending and ends_sentence(block.text) and layout.indent(block) < 1:
                return True
            return block.wordiness > 0.3 and layout.indent(block) < 5 and bool(near or listed)
        if layout.has_body_type(block) or (self._small_print and block.is_like(self._small_print)):
            return True
        if not 0.74 * layout.size < block.size < 1.15 * layout.size or layout.indent(block) > 6 or before is None:
            return False
        # Text pasted into a manuscript keeps its own font, and a size near the body's.
        fills = len(block.lines) > 2 and abs(block.right - block.left - layout.width) < 0.1 * layout.width
        if fills and block.size > 0.905 * layout.size and block.page > 1 and self.roles[before] is not Role.ASIDE:
            return True
        # A whole section may be in other type, as methods often are.
        if (
            self.roles[before] is Role.HEADING
            and self._open
            and (self._open[0].place.kind == "methods" or self._is_own(before))
        ):
            self._small_print = block
            return True
        if before not in self.kept:
            return layout.has_body_size(block) and block.font.italic
        # A quotation or a list, which the text leads into.
        below = block.page == before.page and 0 < block.top - before.bottom < 2.5 * layout.size
        led_into = before.text.endswith(":") or block.is_like(before) or BULLET.match(block.text)
        return below and (layout.has_body_size(block) or bool(led_into))

    def _is_own(self, heading: Block) -> bool:
        """Whether a heading is one of the paper's, and not that of a box."""
        return self._levels.of(heading)[0] < 8

    def _text(self, block: Block) -> None:
        last = self._last()
        heading, skip = run_in_heading(block, self.layout)
        unfinished = last is not None and (not last.runs[-1] or not ends_sentence(last.runs[-1][-1].text))
        if heading and not (unfinished and last and last.runs[-1] and self._is_full(last.runs[-1][-1])):
            level = self._levels.of_run_in(heading)
            self._heading(self.wording.join([heading]), level, block.page)
            last = None
        else:
            skip = 0
        if self._ended or (self._open and self._open[-1].skipped):
            return
        self.kept.add(block)
        if last and self._continues(block, last.runs[-1]):
            last.runs[-1].append(block)
        else:
            self._paragraphs.append(_Paragraph(self._place(), [[block]], skip))

    def _continues(self, block: Block, run: list[Block]) -> bool:
        if BULLET.match(block.text):
            return False
        if block.text[0].islower() and not NUMBERED.match(block.text):
            return True
        if not run or run[-1].text.endswith(":"):
            return False
        last = run[-1]
        moved = block.page != last.page or block.top < last.top
        if ends_sentence(last.text):
            # The full stop may be an abbreviation's, which the sentence splitter knows best.
            return moved and self._is_full(last) and block.lines[0].left < block.left + 1
        return self._is_full(last) and (moved or not NUMBERED.match(block.text))

    def _is_full(self, block: Block) -> bool:
        """Whether its last line runs to the end of the column."""
        width = max(block.margins[1] - block.margins[0], 0.9 * self.layout.width)
        return block.lines[-1].right - block.margins[0] > min(0.8 * width, width - 4 * block.size)

    def _place(self) -> Place:
        return self._open[-1].place if self._open else Place()

    def _last(self) -> _Paragraph | None:
        """The latest paragraph, unless a heading has come since."""
        last = self._paragraphs[-1] if self._paragraphs else None
        return last if last and not self._ended and last.place == self._place() else None

    def _words(self, paragraph: _Paragraph) -> str:
        texts = [
            self.wording.paragraph([line for block in run for line in block.lines], 0 if index else paragraph.skip)
            for index, run in enumerate(paragraph.runs)
        ]
        return f" {FORMULA} ".join(texts).strip().lstrip(".:— " if paragraph.skip else "")


def _is_listed(heading: Block, later: list[Block]) -> bool:
    """Whether a heading is only a line in the table of contents."""
    return any(block.text.lower() == heading.text.lower() for block in later)
