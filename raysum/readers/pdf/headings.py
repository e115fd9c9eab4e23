"""What their type says about headings: their levels, and which ones run in to their paragraphs."""

from raysum.readers.pdf.blocks import Block
from raysum.readers.pdf.labels import NUMBERED, STATEMENT, closed_up
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.lines import plain_text
from raysum.readers.structure.headings import Heading

RUN_IN = 9
"""The level of a run-in heading, which is below all others."""


def levels(headings: list[Block], layout: Layout) -> dict[Block, int]:
    """Level 1 is the type of the main headings, and anything more prominent."""
    ranks = {block: _rank(block, layout) for block in headings}
    main = [block for block in headings if block.heading.is_main]
    top = min((ranks[block] for block in main or headings), default=())
    # Made-up font names don't say which is the bolder, but the main headings do.
    fonts = {block.font.name for block in main or headings}
    lower = [
        block for block in headings if ranks[block] > top or (ranks[block] == top and block.font.name not in fonts)
    ]
    order = sorted({ranks[block] for block in lower})
    return dict.fromkeys(headings, 1) | {block: min(2 + order.index(ranks[block]), RUN_IN - 1) for block in lower}


def _rank(block: Block, layout: Layout) -> tuple[float, ...]:
    """The lower, the more prominent."""
    # An abbreviation alone isn't a heading in capitals.
    capitals = block.text.isupper() and (len(block.text) > 6 or block.is_named)
    # Capitals are set a little smaller than the lower case of the same rank.
    size = round(block.size * 2) / 2 * (1.2 if capitals else 1)
    return -size, layout.indent(block) <= 4, not block.font.bold, block.font.italic


def run_in_heading(block: Block, layout: Layout) -> tuple[str, int]:
    """The heading that opens a paragraph, if one does, and the number of its words."""
    lead = block.lead
    text = plain_text(lead)
    if not lead or len(text.split()) > 14 or STATEMENT.match(block.text):
        return "", 0
    rest = block.words[len(lead) :]
    font = max(lead, key=lambda word: len(word.text)).font
    name = closed_up(text).rstrip(" .:—–-")
    number = NUMBERED.match(name)
    bare = name[number.end() :] if number else name
    if font == layout.font or font.math or len(bare) < 3 or not bare[0].isupper() or rest[0].text[0].islower():
        return "", 0
    stopped = len(name) < len(closed_up(text)) or rest[0].text[0] in ".:—"
    apart = rest[0].left - lead[-1].right > 0.6 * block.size
    if (
        (font.bold and (stopped or rest[0].text[0].isupper()))
        or apart
        or (stopped and (number or Heading(name).is_familiar))
    ):
        return name, len(lead)
    return "", 0
