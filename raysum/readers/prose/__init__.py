"""Text with no markup around it: Markdown, or else plain."""

import re

from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.files.foreign import refuse_by_text
from raysum.readers.prose import markdown, plain
from raysum.readers.structure.blocks import Draft
from raysum.readers.structure.clutter import printable, tidy

# Converters put whole figures into Markdown this way, and they aren't text.
_EMBEDDED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]++")


def recognises(document: Document) -> bool:
    return True


def read(document: Document) -> list[Draft]:
    refuse_by_text(document.text, document.name)
    return [draft(document.text)]


def draft(text: str) -> Draft:
    if ";base64," in text:
        text = _EMBEDDED.sub("", text)
    limits.check_text(len(text))
    text = tidy(text)
    return (markdown if markdown.recognises(text) else plain).draft(printable(text))
