"""Born-digital PDF: words, then lines, blocks and their reading order, and what each block is by its place and type."""

import re
from collections.abc import Iterator

from raysum.errors import Unreadable
from raysum.readers.document import Document
from raysum.readers.pdf import health
from raysum.readers.pdf.abstract import abstract_blocks, find_abstract
from raysum.readers.pdf.body import Body
from raysum.readers.pdf.front import after_title, find_id, find_title
from raysum.readers.pdf.layout import lay_out
from raysum.readers.pdf.pages import load
from raysum.readers.pdf.purposes import Role, assign_roles
from raysum.readers.pdf.wording import Wording
from raysum.readers.structure.blocks import Draft

# A download can have a few lines before the header, which PDF viewers accept.
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1024}?[\r\n\0]%PDF-\d\.\d\s*[\r\n]", re.DOTALL)
_NO_TEXT = "a PDF with no running text"


def recognises(document: Document) -> bool:
    return not document.record and bool(_PDF.match(document.data))


def read(document: Document) -> Iterator[Draft | Unreadable]:
    """The paper, and then an error that names any pages which couldn't be read."""
    pages, metadata = load(document.data)
    faults = health.faults(pages)
    layout = lay_out([page for page in pages if page.number not in faults])
    if not layout.blocks:
        raise Unreadable(_NO_TEXT)
    wording, roles = Wording(layout), assign_roles(layout)
    title = find_title(layout, metadata.get("Title", ""))
    rest = after_title(layout, title)
    abstract = find_abstract(rest, roles, layout)
    body = Body([block for block in rest if block not in abstract], layout, roles)
    yield Draft(
        body.blocks(wording),
        wording.paragraph(title).rstrip("*∗†‡ "),
        list(abstract_blocks(abstract, roles, wording)),
        find_id(layout, metadata, body.kept) or "",
        title_is_guessed=True,
        if_empty=_NO_TEXT,
    )
    # A picture that fills a page after the references is a figure.
    closing = (b.page for b in rest if roles[b] is Role.HEADING and (b.heading.is_references or b.heading.is_appendix))
    last_page = max(closing, default=len(pages))
    if faults := {n: fault for n, fault in faults.items() if not (fault == health.SCANNED and n > last_page)}:
        yield Unreadable(health.report(faults))
