"""From the inputs that a user names to papers, in three steps that can run on different machines.

`find_sources` lists files, `unpack` takes the documents out of one file, and `parse` reads one document.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from raysum.config.prepare import Columns
from raysum.errors import InputError, first_line
from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import Source, find_sources, scan
from raysum.readers.registry import ColumnError, parse

__all__ = ["Document", "Source", "find_sources", "parse", "read_all", "unpack"]

T = TypeVar("T")


def read_all(
    inputs: Sequence[str | os.PathLike[str]], columns: Columns | None = None
) -> Iterator[tuple[str, Paper] | InputError]:
    """Every paper with the name of its document, and an error in place of whatever can't be read."""
    for source in scan(inputs):
        if isinstance(source, InputError):
            yield source
        else:
            yield from without_echoes(read_documents(unpack(source), columns))


def read_documents(
    documents: Iterable[Document | InputError], columns: Columns | None = None
) -> Iterator[tuple[str, Paper] | InputError]:
    for document in documents:
        if isinstance(document, InputError):
            yield document
            continue
        try:
            for paper in parse(document, columns):
                yield paper if isinstance(paper, InputError) else (document.name, paper)
        except Exception as error:  # One document that trips a reader mustn't cost the user all the others.
            yield InputError(document.name, f"the reader failed: {type(error).__name__}, {first_line(error)}")


def without_echoes(items: Iterable[T | InputError]) -> Iterator[T | InputError]:
    """A column that a million records lack is one error and a count."""

    def lack(item: T | InputError) -> tuple[str, str] | None:
        return (item.source.rpartition(", ")[0] or item.source, item.cause) if isinstance(item, ColumnError) else None

    for key, run in groupby(items, lack):
        if key is None:
            yield from run
            continue
        yield next(run)
        if count := sum(1 for _ in run):  # noqa: B031
            yield InputError(key[0], f"the same goes for the next {f'{count:,} records' if count > 1 else 'record'}")
