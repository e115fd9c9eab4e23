"""TEI, the XML that GROBID makes of a PDF."""

from collections.abc import Iterator

from raysum.errors import InputError
from raysum.paper import Paper
from raysum.text.readers import plain
from raysum.text.readers.document import Document
from raysum.text.readers.markup import Element


def recognises(root: Element) -> bool:
    return next(root.iter("{*}TEI"), None) is not None


def read(root: Element, document: Document) -> Iterator[Paper | InputError]:
    yield plain.read("\n\n".join(p.text or "" for p in root.iter("{*}p")), document)
