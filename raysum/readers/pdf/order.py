"""The order in which a page's blocks are read: down the page's regions, and within a region column by column."""

from itertools import combinations

from raysum.readers.pdf.blocks import Block, same_size

_DEEPEST = 12
# A page with more blocks than this is a map or a table, and not worth comparing each with each.
_MOST_BLOCKS = 400


def reading_order(blocks: list[Block], body_size: float) -> list[Block]:
    drawn = _as_drawn(blocks)
    if len(blocks) > _MOST_BLOCKS or _is_readable(drawn):
        return drawn
    # Small print across the foot of the page, such as the start of the references, comes after both columns.
    bands = _bands(blocks)
    foot: list[Block] = []
    while bands and not _has_body(bands[-1], body_size):
        foot = bands.pop() + foot
    return _ordered([block for band in bands for block in band], body_size, 0) + _ordered(foot, body_size, 0)


def _as_drawn(blocks: list[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: block.lines[0].drawn)


def _is_readable(blocks: list[Block]) -> bool:
    """Whether this order never goes up a column or back to an earlier one, as with most of what TeX and Word draw."""
    text = [block for block in blocks if block.wordiness > 0.5 and not block.is_tabular]
    for first, later in combinations(text, 2):
        if later.right < first.left:
            if later.top < first.bottom:
                return False
        elif later.left < first.right and later.bottom < first.top:
            return False
    return True


def _has_body(blocks: list[Block], body_size: float) -> bool:
    return any(block.is_prose and block.size > 0.96 * body_size for block in blocks)


def _ordered(blocks: list[Block], body_size: float, depth: int) -> list[Block]:
    if len(blocks) > 1 and depth < _DEEPEST:
        parts = _regions(blocks, body_size)
        if len(parts) == 1:
            parts = _columns(blocks)
        if len(parts) > 1:
            return [block for part in parts for block in _ordered(part, body_size, depth + 1)]
    return _as_drawn(blocks)


def _regions(blocks: list[Block], body_size: float) -> list[list[Block]]:
    """Bands, joined while they share a gutter: paragraphs that end level with each other don't end the columns."""
    regions: list[list[Block]] = []
    for band in _bands(blocks):
        regions.append(band)
        while len(regions) > 1 and _share_columns(regions[-2], regions[-1], body_size):
            regions[-2:] = [regions[-2] + regions[-1]]
    return regions


def _share_columns(upper: list[Block], lower: list[Block], body_size: float) -> bool:
    is_float = all(block.size < 0.96 * body_size for block in upper)
    if is_float and any(block.size > 0.96 * body_size for block in lower) and any(b.is_tabular for b in upper):
        return False
    return len(_columns(upper + lower)) > 1 and not _changes_type(upper, lower)


def _changes_type(upper: list[Block], lower: list[Block]) -> bool:
    """Whether columns in one type stand above text in another, as an abstract may above the body."""
    above, below = ([block for block in part if len(block.lines) > 3 and block.is_prose] for part in (upper, lower))
    if not (above and below and len(_columns(above)) > 1):
        return False
    return not any(same_size(one.size, other.size) and one.font == other.font for one in above for other in below)


def _bands(blocks: list[Block]) -> list[list[Block]]:
    return _split([(block.top, block.bottom, block) for block in blocks])


def _columns(blocks: list[Block]) -> list[list[Block]]:
    columns = _split([(block.left, block.right - 0.3 * block.size, block) for block in blocks])
    # Things that only stand to one side, like a centred heading over a short line, aren't columns.
    spans = [(min(block.top for block in part), max(block.bottom for block in part)) for part in columns]
    if len(columns) == 2 and (spans[0][0] > spans[1][1] or spans[1][0] > spans[0][1]):
        return [blocks]
    return columns


def _split(spans: list[tuple[float, float, Block]]) -> list[list[Block]]:
    parts: list[list[Block]] = []
    reached = float("-inf")
    for start, end, block in sorted(spans, key=lambda span: span[0]):
        if start > reached:
            parts.append([])
        parts[-1].append(block)
        reached = max(reached, end)
    return parts
