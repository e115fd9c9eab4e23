"""From one document to the papers that it gives a corpus, and the causes for those that it doesn't."""

from collections.abc import Iterable, Iterator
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


def storable(text: str) -> str:
    """A file's name needn't be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()


def _note(source: str, id: str | None, cause: str) -> Note:
    return Note(storable(source), id and storable(id), storable(cause))


def take_in(
    document: Document | InputError, settings: PrepareSettings, references: References | None
) -> Iterator[Entry | Note]:
    if isinstance(document, InputError):
        yield _note(document.source, None, document.cause)
        return
    for item in _read(document, settings) if references is None else _joined(document, settings, references):
        if isinstance(item, Entry) and (cause := why_left_out(item.paper, settings.recipe)):
            yield _note(item.source, item.paper.id, cause)
        else:
            yield item


def _read(document: Document, settings: PrepareSettings) -> Iterator[Entry | Note]:
    labelled = read_labelled_abstract(document) if settings.recipe == "roles" else None
    items: Iterable[tuple[str, Paper] | InputError] = read_documents([document], settings.columns)
    if labelled is not None:
        items = [labelled if isinstance(labelled, InputError) else (document.name, labelled)]
    for item in items:
        if isinstance(item, InputError):
            yield _note(item.source, None, item.cause)
        else:
            source, paper = item
            yield Entry(replace(paper, id=storable(paper.id)), storable(source), document.split)


def _joined(document: Document, settings: PrepareSettings, references: References) -> Iterator[Entry | Note]:
    found = read_reference(document)
    if isinstance(found, InputError):
        yield _note(found.source, None, found.cause)
    elif found:
        if cause := references.why_unused(found):
            yield _note(found.source, found.id, cause)
    else:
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
