"""Choosing a document's reader by its content."""

import re
from collections.abc import Iterator

from raysum.config.reading import Columns
from raysum.errors import InputError
from raysum.paper import Paper
from raysum.text.readers import jats
from raysum.text.readers.decoding import decode
from raysum.text.readers.document import Document, Unreadable
from raysum.text.readers.markup import local_name, parse_xml

_READABLE = "only JATS XML can be read"
_SIGNATURES = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip archive or Office document", b"PAR1": "a Parquet file"}
_MARKUP = re.compile(r"\s*<[?!\w]")
_HTML = re.compile(r"<(?:!doctype\s+html|html[\s>])", re.IGNORECASE)


def parse(document: Document, columns: Columns | None = None) -> Iterator[Paper | InputError]:
    """The papers in a document, or why it has none. A paper may lack its abstract or its body."""
    try:
        yield from _papers(document)
    except Unreadable as error:
        yield InputError(document.name, str(error))


def _papers(document: Document) -> Iterator[Paper | InputError]:
    for signature, what in _SIGNATURES.items():
        if document.data.startswith(signature):
            raise Unreadable(f"{what}; {_READABLE}")
    text = decode(document.data)
    if not text or text.isspace():
        raise Unreadable("the file is empty")
    if not _MARKUP.match(text):
        raise Unreadable(f"{'binary data' if chr(0) in text[:4096] else 'text that is not XML'}; {_READABLE}")
    if _HTML.search(text, 0, 512):
        raise Unreadable(f"a web page; {_READABLE}")
    root = parse_xml(text)
    if not jats.recognises(root):
        raise Unreadable(f"XML with no JATS article in its <{local_name(root)}>; {_READABLE}")
    yield from jats.read(root, document)
