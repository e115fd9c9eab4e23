"""From one document to the papers that it gives a corpus, and the causes for those that it doesn't."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from raysum.config.prepare import PrepareSettings
from raysum.corpus.csabstruct import read_labelled_abstract
from raysum.corpus.longsumm import References, file_id, read_reference
from raysum.corpus.recipes import why_left_out
from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers import read_documents
from raysum.readers.document import Document
from raysum.steps import storable


class Note(NamedTuple):
    """A reject or a warning. Causes are counted by what precedes their colon."""

    source: str
    id: str | None
    cause: str


@dataclass(frozen=True)
class Entry:
    paper: Paper
    source: str
    split: str | None
    extractive: bool = False
    """Whether its summary is meant to be sentences of its body."""


def _note(source: str, id: str | None, cause: str) -> Note:
    return Note(storable(source), id and storable(id), storable(cause))


def take_in(
    document: Document | InputError, settings: PrepareSettings, references: References | None
) -> Iterator[Entry | Note]:
    try:
        if isinstance(document, InputError):
            raise document
        for item in _read(document, settings) if references is None else _joined(document, settings, references):
            if isinstance(item, Entry) and (cause := why_left_out(item.paper, settings.recipe)):
                item = _note(item.source, item.paper.id, cause)
            yield item
    except InputError as error:
        yield _note(error.source, None, error.cause)


def _read(document: Document, settings: PrepareSettings) -> Iterator[Entry | Note]:
    labelled = read_labelled_abstract(document) if settings.recipe == "roles" else None
    for item in [(document.name, labelled)] if labelled else read_documents([document], settings.columns):
        if isinstance(item, InputError):
            yield _note(item.source, None, item.cause)
        else:
            source, paper = item
            yield Entry(replace(paper, id=storable(paper.id)), storable(source), document.split)


def _joined(document: Document, settings: PrepareSettings, references: References) -> Iterator[Entry | Note]:
    """For LongSumm: a paper gets the summary of its name, and a summary gives a note only if it goes unused."""
    if found := read_reference(document):
        if cause := references.why_unused(found):
            yield _note(found.source, found.id, cause)
        return
    id = file_id(document)
    reference = references.by_id.get(id)
    for item in _read(document, settings):
        if isinstance(item, Note):
            yield _note(item.source, id, item.cause)
        elif reference is None:
            yield _note(item.source, id, "a paper without its summary")
        else:
            split = item.split or ("train" if reference.extractive else None)
            yield Entry(reference.onto(item.paper), item.source, split, reference.extractive)
