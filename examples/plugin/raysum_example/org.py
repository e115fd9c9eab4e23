"""A format: Org mode files that start with a title line."""

import re
from collections.abc import Iterator

from raysum.extend import Document, Draft, Heading, Unreadable

TITLE = "#+title:"


def recognises(document: Document) -> bool:
    # Every file is offered, and at first only its beginning, so this must be quick and must not need the rest.
    return document.data.lower().startswith(TITLE.encode())


def read(document: Document) -> Iterator[Draft]:
    first_line, _, rest = document.text.partition("\n")
    blocks: list[Heading | str] = []
    # A heading or a setting is one line, and a paragraph runs until one of those or an empty line.
    for piece in re.split(r"^(\*+ .*)$|^#.*$|^\s*$", rest, flags=re.MULTILINE):
        if heading := re.fullmatch(r"(\*+) (.*)", piece or ""):
            blocks.append(Heading(heading[2].strip(), level=len(heading[1])))
        elif piece and piece.strip():
            blocks.append(" ".join(piece.split()))
    if not blocks:
        raise Unreadable("this Org file has only a title")
    # raysum finds the abstract, drops the references and splits the sentences, as it does for every format.
    yield Draft(blocks, title=first_line[len(TITLE) :].strip())
