"""Text with no markup around it: Markdown, or else plain."""

import re

from raysum.paper import Paper
from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.files.decoding import tidy
from raysum.readers.prose import markdown, plain

# Converters put whole figures into Markdown this way, and they aren't text.
_EMBEDDED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]++")


def read(text: str, document: Document) -> Paper:
    if ";base64," in text:
        text = _EMBEDDED.sub("", text)
    limits.check_text(len(text))
    text = tidy(text)
    return (markdown if markdown.recognises(text) else plain).read(text, document)
