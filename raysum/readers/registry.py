"""The table of formats, and the choice of a document's reader by its content."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Protocol

from raysum import plugins
from raysum.errors import InputError, NoColumn, Unreadable
from raysum.paper import Paper
from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.structure.blocks import Draft
from raysum.readers.structure.pipeline import assemble

# Plain text can be anything, so it comes last. Other packages' formats come before all of these.
_OWN = ("pdf", "records", "xml", "prose")


class Reader(Protocol):
    """What an entry point in `raysum.readers` names. A module with these two functions will do."""

    def recognises(self, document: Document) -> bool: ...

    def read(self, document: Document) -> Iterable[Draft | Paper | Unreadable]:
        """A draft of each paper. Only data that is already split into sentences gives a finished `Paper`."""


class ColumnError(InputError):
    """A record without a column that is needed."""


@cache
def _added() -> list[str]:
    return sorted(name for name in plugins.installed(plugins.READERS) if name not in _OWN)


def reader_for(document: Document, names: Iterable[str] | None = None) -> Reader | None:
    """The first of these readers to recognise the document. Without names, only other packages' are asked."""
    for name in _added() if names is None else names:
        reader = plugins.load(plugins.READERS, name)
        with suppress(Unreadable):  # It asked for the text of a file that has none.
            if reader.recognises(document):
                return reader
    return None


def parse(document: Document) -> Iterator[Paper | InputError]:
    """The papers in a document, or why it has none. A paper may lack its abstract or its body."""
    reader = reader_for(document, [*_added(), *_OWN])
    assert reader, "the reader of prose recognises every document"
    try:
        for item in reader.read(document):
            try:
                yield _checked(item, document)
            except Unreadable as error:
                yield InputError(document.name, str(error))
    except Unreadable as error:
        yield (ColumnError if isinstance(error, NoColumn) else InputError)(document.name, str(error))


def _checked(item: Draft | Paper | Unreadable, document: Document) -> Paper:
    if isinstance(item, Unreadable):
        raise item
    paper = assemble(item, document.stem) if isinstance(item, Draft) else item
    limits.check_paper(paper)
    return paper
