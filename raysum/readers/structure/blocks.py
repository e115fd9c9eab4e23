"""What a format's reader makes of a file: its text in blocks, and what the file says that each block is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from raysum.readers.structure.headings import Heading

FORMULA = "[formula]"
"""Stands for a displayed formula."""
BULLET = "• "
"""Starts a list item, which is kept however short it is."""

Block = Heading | str
"""Most formats are a flat run of these: headings, and paragraphs of one line each."""

Part = tuple[Heading, list[str]]
"""A heading, which is empty for the opening, and the paragraphs up to the next heading."""


class Nested(NamedTuple):
    """A paragraph of a format that marks up its sections and citations, so that nothing has to be guessed."""

    headings: tuple[Heading, ...]
    """Those that enclose it, outermost first."""
    text: str


@dataclass(frozen=True)
class Draft:
    body: Sequence[Block | Nested]
    title: str = ""
    abstract: Sequence[Block | Nested] = ()
    """For formats that hold it apart. Otherwise it is sought at the start of the body."""
    id: str = ""
    title_is_guessed: bool = False
    """If so, a title alone doesn't make a paper."""
    if_empty: str = "it has no title, abstract or body"
    """The error for a draft of which nothing is left."""


def word_count(paragraphs: list[str]) -> int:
    return sum(paragraph.count(" ") + 1 for paragraph in paragraphs)
