"""A whole PDF as blocks in reading order, and the type that its body is set in."""

from collections import Counter
from dataclasses import dataclass

from raysum.readers.pdf.blocks import Block, page_blocks, same_size, usual_pitches
from raysum.readers.pdf.fonts import Font
from raysum.readers.pdf.furniture import furniture
from raysum.readers.pdf.labels import CAPTION
from raysum.readers.pdf.lines import Line, page_lines
from raysum.readers.pdf.order import reading_order
from raysum.readers.pdf.pages import Page

# Below this share of the body's size, text is a figure's, and would only stand in the way of the columns.
_SMALLEST = 0.62


@dataclass(frozen=True, slots=True)
class Layout:
    blocks: list[Block]
    """Without the running headers and footers."""
    running: list[Line]
    lines: list[Line]
    """Every line, page by page and from the top down."""
    size: float
    font: Font
    width: float
    """Of a line of the body."""
    margins: dict[int, set[int]]
    """Where the body's columns start, on even and on odd pages."""

    def has_body_size(self, block: Block) -> bool:
        return same_size(block.size, self.size)

    def has_body_type(self, block: Block) -> bool:
        return self.has_body_size(block) and block.fonts[self.font] > 0.2 * block.fonts.total()

    def indent(self, block: Block) -> float:
        """In ems, from the start of its column."""
        lefts = (block.left - margin for margin in self.margins[block.page % 2] or self.margins[1 - block.page % 2])
        return min((left for left in lefts if left > -self.size), default=1e3) / self.size


def lay_out(pages: list[Page]) -> Layout:
    """At least one page must have words."""
    all_lines = [page_lines(page) for page in pages]
    running = furniture(all_lines, [page.height for page in pages])
    lines = [[line for line in page if line not in running] for page in all_lines]
    pitches = usual_pitches(lines)
    by_page = [page_blocks(page, pitches) for page in lines]
    prose = _main_prose([block for page in by_page for block in sorted(page, key=lambda b: b.lines[0].drawn)])
    size, font = _commonest_type(prose)
    widths: Counter[int] = Counter()
    lefts: Counter[tuple[int, int]] = Counter()
    for block in prose:
        if same_size(block.size, size):
            widths[round(block.right - block.left)] += len(block.lines)
            lefts[block.page % 2, round(block.left)] += len(block.lines)
    margins = {side: {left for (s, left), count in lefts.items() if s == side and count > 2} for side in (0, 1)}
    legible = ([block for block in page if block.size > _SMALLEST * size] for page in by_page)
    return Layout(
        [block for page in legible for block in reading_order(page, size)],
        [line for page in all_lines for line in page if line in running],
        [line for page in all_lines for line in page],
        size,
        font,
        max(widths, key=widths.__getitem__, default=0),
        margins if any(margins.values()) else {0: {left for _, left in lefts}, 1: set()},
    )


def _main_prose(blocks: list[Block]) -> list[Block]:
    """The prose before the references, which with what follows them can outweigh a short paper."""
    prose: list[Block] = []
    for block in blocks:
        if block.length < 12 and block.heading.is_references and sum(b.length for b in prose) > 300:
            break
        if block.is_prose and not CAPTION.match(block.text):
            prose.append(block)
    return prose or blocks


def _commonest_type(prose: list[Block]) -> tuple[float, Font]:
    types: Counter[tuple[float, Font]] = Counter()
    for block in prose:
        # Entries in a list of references are short, and the first page is mostly front matter.
        weight = (1 if len(block.lines) > 3 else 0.5) * (0.5 if block.page == 1 else 1)
        types[round(block.size, 1), block.font] += round(len(block.text) * weight)
    if not types:
        return 10, Font("")
    # Some journals set long methods in small print. The body is then the largest type that has a fair share.
    most = max(types.values())
    return max(
        (kind for kind, count in types.items() if count > 0.6 * most or count == most), key=lambda k: (k[0], types[k])
    )
