"""Plain text."""

from raysum.paper import Paper
from raysum.text.readers.document import Document
from raysum.text.readers.outline import Place, body_sections


def read(text: str, document: Document) -> Paper:
    return Paper(document.stem, "", (), body_sections((Place(), part) for part in text.split("\n\n")))
