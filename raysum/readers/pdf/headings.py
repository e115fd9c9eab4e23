"""The levels of headings, from their numbers and their type."""

from dataclasses import dataclass

from raysum.readers.pdf.blocks import Block
from raysum.readers.pdf.labels import NUMBERED, STATEMENT, closed_up
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.lines import plain_text
from raysum.readers.pdf.purposes import is_main_heading, is_named

Level = tuple[float, ...]
"""The lower, the further out."""

TOP: Level = (1,)
_UNNUMBERED, _RUN_IN = 8, 9


@dataclass(frozen=True, slots=True)
class _Look:
    size: float
    font: str
    bold: bool
    italic: bool
    capitals: bool
    centred: bool


class Levels:
    def __init__(self, headings: list[Block], layout: Layout) -> None:
        self._layout = layout
        self._roman = any(block.text.startswith(("II. ", "III. ")) for block in headings)
        numbered = [(self._look(block), depth) for block in headings if (depth := self._depth(block.text))]
        self._depths = dict(sorted(numbered, key=lambda pair: -pair[1]))
        main = [self._look(block) for block in headings if is_main_heading(block.text)]
        self._top = min(main or [look for look, depth in numbered if depth == 1], key=_rank, default=None)
        self._main_fonts = {look.font for look in main}

    def of(self, heading: Block) -> Level:
        look = self._look(heading)
        depth = self._depth(heading.text) or self._depths.get(look)
        # A list's "3." is no third section: it lacks the type of one.
        if depth and (depth > 1 or self._is_top(look) or not self._layout.has_body_type(heading) or look.capitals):
            return (depth,)
        return TOP if self._is_top(look) else (_UNNUMBERED, *_rank(look))

    def _is_top(self, look: _Look) -> bool:
        if self._top is None or _rank(look) > _rank(self._top):
            return False
        # Made-up font names don't say which is the bolder, but the main headings do.
        return _rank(look) < _rank(self._top) or look.font in self._main_fonts or look == self._top

    def of_run_in(self, heading: str) -> Level:
        if self._top is None and is_main_heading(heading):
            return TOP
        number = NUMBERED.match(heading)
        return (self._depth(heading),) if number and "." in (number["arabic"] or "") else (_RUN_IN,)

    def _depth(self, heading: str) -> int:
        number = NUMBERED.match(heading)
        if not number:
            return 0
        if number["arabic"]:
            depth = number["arabic"].removesuffix(".0").count(".") + 1
            return depth + 2 if self._roman and depth == 1 else depth
        if number["roman"]:
            return 1
        # "E. coli strains" has no number.
        return 0 if heading[number.end()].islower() else 2 if number["letter"] else 4

    def _look(self, block: Block) -> _Look:
        font = block.font
        centred = self._layout.indent(block) > 4
        # An abbreviation alone isn't a heading in capitals.
        capitals = block.text.isupper() and (len(block.text) > 6 or is_named(block.text))
        return _Look(round(block.size * 2) / 2, font.name, font.bold, font.italic, capitals, centred)


def _rank(look: _Look) -> Level:
    # Capitals are set a little smaller than the lower case of the same rank.
    return (-look.size * (1.2 if look.capitals else 1), not look.centred, not look.bold, look.italic)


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
    if (font.bold and (stopped or rest[0].text[0].isupper())) or apart or (stopped and (number or is_named(name))):
        return name, len(lead)
    return "", 0
