"""The order in which a page's blocks are read: across the page's bands, and within a band column by column."""

from raysum.text.readers.pdf.blocks import Block

_DEEPEST = 12


def reading_order(blocks: list[Block], body_size: float) -> list[Block]:
    # Small print across the foot of the page, such as the start of the references, comes after both columns.
    bands = _bands(blocks)
    foot: list[Block] = []
    while bands and not any(block.is_prose and block.size > 0.96 * body_size for block in bands[-1]):
        foot = bands.pop() + foot
    return _ordered([block for band in bands for block in band], 0) + _ordered(foot, 0)


def _ordered(blocks: list[Block], depth: int) -> list[Block]:
    if len(blocks) > 1 and depth < _DEEPEST:
        parts = _columns(blocks)
        if len(parts) == 1:
            parts = _regions(blocks)
        if len(parts) > 1:
            return [block for part in parts for block in _ordered(part, depth + 1)]
    # No straight cut divides them, so the order in which they are drawn is the best evidence left.
    return sorted(blocks, key=lambda block: block.lines[0].drawn)


def _regions(blocks: list[Block]) -> list[list[Block]]:
    """Bands, joined while they share a gutter: paragraphs that end level with each other don't end the columns."""
    regions: list[list[Block]] = []
    for band in _bands(blocks):
        if regions and len(_columns(regions[-1] + band)) > 1:
            regions[-1].extend(band)
        else:
            regions.append(band)
    return regions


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
