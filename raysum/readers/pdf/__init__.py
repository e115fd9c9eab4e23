"""Born-digital PDF: words, then lines, blocks, reading order and roles, all from geometry, type and repetition."""

from collections.abc import Iterator

from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers.document import Document, Unreadable
from raysum.readers.pdf import health
from raysum.readers.pdf.abstract import abstract_paragraphs, find_abstract
from raysum.readers.pdf.body import Body
from raysum.readers.pdf.front import find_id, find_title
from raysum.readers.pdf.layout import lay_out
from raysum.readers.pdf.pages import Page, load
from raysum.readers.pdf.purposes import assign_roles
from raysum.readers.pdf.wording import Wording
from raysum.readers.structure.sections import abstract_sections, body_sections


def read(document: Document) -> Iterator[Paper | InputError]:
    """The paper, and then an error that names any pages which couldn't be read."""
    return read_pages(*load(document.data), document)


def read_pages(pages: list[Page], metadata: dict[str, str], document: Document) -> Iterator[Paper | InputError]:
    faults = health.faults(pages)
    layout = lay_out([page for page in pages if page.number not in faults])
    if not layout.blocks:
        raise Unreadable("a PDF with no running text")
    wording = Wording([line for block in layout.blocks for line in block.lines])
    roles = assign_roles(layout)
    title = find_title(layout, metadata.get("Title", ""))
    rest = [block for block in layout.blocks if block not in title and not (title and block.page < title[0].page)]
    rest = [block for block in rest if not (title and block.page == title[0].page and block.bottom < title[0].top)]
    # Manuscripts repeat the title above the body.
    wanted = " ".join(block.text for block in title).lower()
    rest = [block for block in rest if block.text.lower() != wanted]
    abstract = find_abstract(rest, roles, layout)
    body = Body(layout, roles, wording)
    paragraphs = body.read([block for block in rest if block not in abstract])
    paper = Paper(
        find_id(layout, metadata, body.kept) or document.stem,
        wording.paragraph([line for block in title for line in block.lines]).rstrip("*∗†‡ "),
        abstract_sections(abstract_paragraphs(abstract, roles, wording)),
        body_sections(paragraphs),
    )
    if not (paper.abstract or paper.body):
        raise Unreadable(health.report(faults) if faults else "a PDF with no running text")
    yield paper
    # A picture that fills a page after the references is a figure.
    faults = {n: fault for n, fault in faults.items() if not (fault == health.SCANNED and 0 < body.last_page < n)}
    if faults:
        yield InputError(document.name, health.report(faults))
