"""Markdown."""

import re

from raysum.paper import Paper
from raysum.text.readers import plain
from raysum.text.readers.document import Document


def recognises(text: str) -> bool:
    return bool(re.search(r"^#{1,6} \S", text, re.MULTILINE))


def read(text: str, document: Document) -> Paper:
    return plain.read(text, document)
