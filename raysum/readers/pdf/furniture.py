"""Running headers, footers and page numbers: what recurs at the top or the bottom of the pages."""

import re
from collections import Counter, defaultdict

from raysum.readers.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"[-–—(\[ ]*(?:page )?(?:\d{1,5}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–—)\] ]*", re.IGNORECASE)
_MARGIN = 0.2
_MOST_ROWS = 4


def furniture(pages: list[list[Line]], heights: list[float]) -> set[Line]:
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
