"""A whole PDF as blocks in reading order, without its running headers, and the type that its body is set in."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from raysum.readers.pdf.blocks import Block, page_blocks, same_size, usual_pitches
from raysum.readers.pdf.labels import CAPTION
from raysum.readers.pdf.lines import Line, page_lines
from raysum.readers.pdf.order import reading_order
from raysum.readers.pdf.pages import Font, Page

# Below this share of the body's size, text is a figure's, and would only stand in the way of the columns.
_SMALLEST = 0.62
_PAGE_NUMBER = re.compile(r"[-–—(\[ ]*(?:page )?(?:\d{1,5}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–—)\] ]*", re.IGNORECASE)
_MARGIN = 0.2
_MOST_ROWS = 4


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
    running = _furniture(all_lines, [page.height for page in pages])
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


def _furniture(pages: list[list[Line]], heights: list[float]) -> set[Line]:
    """Running headers, footers and page numbers: what recurs at the top or the bottom of the pages."""
    edges = [edge for lines, height in zip(pages, heights, strict=True) for edge in _edges(lines, height)]
    sightings = defaultdict(list)
    for line in (line for rows in edges for row in rows for line in row):
        sightings[_pattern(line)].append(line)

    def recurs(line: Line) -> bool:
        seen = {other.page for other in sightings[_pattern(line)] if abs(other.baseline - line.baseline) < 3}
        return len(seen) >= (2 if len(pages) < 8 or len(line.text) > 20 else 3)

    found: set[Line] = set()
    levels: Counter[int] = Counter()
    for rows in edges:
        for depth, row in enumerate(rows):
            numbered = depth == 0 and len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text)
            recurring = row if numbered else list(filter(recurs, row))
            found.update(recurring)
            if recurring and depth == 0:
                levels[round(row[0].baseline)] += 1
            if len(recurring) < len(row):
                break
    # A header that names the section doesn't recur, but it stands where the others do. The first page has its own plan.
    for rows in edges:
        if len(rows) > 1 and abs(rows[0][0].baseline - rows[1][0].baseline) < 1.6 * rows[1][0].size:
            continue
        if rows and rows[0][0].page > 1 and levels[round(rows[0][0].baseline)] >= max(2, len(pages) / 3):
            found.update(rows[0])
    return found


def _pattern(line: Line) -> tuple[str, int]:
    return re.sub(r"[\d\s]+", "", line.text), round(line.size)


def _edges(lines: list[Line], height: float) -> tuple[list[list[Line]], list[list[Line]]]:
    """The rows in the top margin and those in the bottom margin, each from the edge inwards."""
    rows: list[list[Line]] = []
    for line in lines:
        if rows and line.baseline - rows[-1][0].baseline < 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return (
        [row for row in rows[:_MOST_ROWS] if row[0].baseline < _MARGIN * height],
        [row for row in rows[::-1][:_MOST_ROWS] if row[0].baseline > (1 - _MARGIN) * height],
    )
