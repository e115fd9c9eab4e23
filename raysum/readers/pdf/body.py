"""The body's headings and paragraphs, from blocks that columns, pages and figures have cut apart."""

from typing import NamedTuple

from raysum.readers.pdf.blocks import Block
from raysum.readers.pdf.headings import RUN_IN, levels, run_in_heading
from raysum.readers.pdf.labels import BULLET, NUMBERED, closed_up, ends_sentence
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.purposes import Role
from raysum.readers.pdf.wording import Wording, tidy
from raysum.readers.structure.blocks import FORMULA
from raysum.readers.structure.clutter import KEYWORDS
from raysum.readers.structure.headings import Heading


class _Paragraph(NamedTuple):
    runs: list[list[Block]]
    """A formula stands between one run of blocks and the next."""
    heading: str = ""
    """Its run-in heading, which is its first `skip` words."""
    skip: int = 0


class Body:
    def __init__(self, blocks: list[Block], layout: Layout, roles: dict[Block, Role]) -> None:
        """`blocks` are those after the title, without the abstract."""
        self.layout, self.roles = layout, roles
        self.kept: set[Block] = set()
        blocks = blocks[self._start(blocks) :]
        self._levels = levels([block for block in blocks if roles[block] is Role.HEADING], layout)
        self._items: list[Block | _Paragraph] = []
        self._small_print: Block | None = None
        self._in_methods = False
        for before, block in zip([None, *blocks], blocks, strict=False):
            if before and before in self._levels and before.heading.is_main and block.heading.is_abstract:
                continue  # The label belongs to the next column, and the text below it to the heading above.
            if roles[block] is Role.HEADING:
                self._items.append(block)
                self._small_print = None
                self._in_methods = block.heading.kind == "methods" if self._levels[block] == 1 else self._in_methods
            elif roles[block] is Role.FORMULA:
                if (last := self._last()) and last.runs[-1] and not last.runs[-1][-1].text.endswith("."):
                    last.runs.append([])
            elif roles[block] is not Role.ASIDE and self._is_text(block, before):
                self._text(block)

    def blocks(self, wording: Wording) -> list[Heading | str]:
        found: list[Heading | str] = []
        for item in self._items:
            if isinstance(item, Block):
                found.append(Heading(closed_up(wording.paragraph([item])), self._levels[item]))
                continue
            texts = (wording.paragraph(run, 0 if index else item.skip) for index, run in enumerate(item.runs))
            found += [Heading(tidy(item.heading), RUN_IN)] if item.heading else []
            text = f" {FORMULA} ".join(texts).strip().lstrip(".:— " if item.skip else "")
            found.append(f"• {text}" if NUMBERED.match(text) else text)
        return found

    def _start(self, blocks: list[Block]) -> int:
        """Authors and addresses come first, and aren't set in the body's type."""
        for index, block in enumerate(blocks):
            if self.roles[block] is Role.HEADING and (block.heading.is_main or block.heading.number == (1,)):
                return index
            is_prose = self.roles[block] is Role.PROSE and self.layout.has_body_type(block)
            if is_prose and sum(word[0].isupper() for word in block.text.split()) < 0.5 * block.length:
                return index - (index > 0 and self.roles[blocks[index - 1]] is Role.HEADING)
        return 0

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
        if before in self._levels and (self._in_methods or self._levels[before] == 1 or before.heading.number):
            self._small_print = block
            return True
        if before not in self.kept:
            return layout.has_body_size(block) and block.font.italic
        # A quotation or a list may be in other type. It is kept if the text above leads into it.
        below = block.page == before.page and 0 < block.top - before.bottom < 2.5 * layout.size
        led_into = before.text.endswith(":") or block.is_like(before) or BULLET.match(block.text)
        return below and (layout.has_body_size(block) or bool(led_into))

    def _text(self, block: Block) -> None:
        self.kept.add(block)
        last = self._last()
        heading, skip = run_in_heading(block, self.layout)
        before = last.runs[-1][-1] if last and last.runs[-1] else None
        if heading and not (before and not ends_sentence(before.text) and self._is_full(before)):
            self._items.append(_Paragraph([[block]], heading, skip))
            self._small_print = None
        elif last and self._continues(block, last.runs[-1]):
            last.runs[-1].append(block)
        else:
            self._items.append(_Paragraph([[block]]))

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

    def _last(self) -> _Paragraph | None:
        """The latest paragraph, unless a heading has come since."""
        return last if self._items and isinstance(last := self._items[-1], _Paragraph) else None
