"""From the inputs that a user names to papers, in three steps that can run on different machines.

`scan` lists files, and `unpack` takes the documents out of one. `parse` then has a format's reader turn a document into
blocks, and the rules in structure/ turn those into a paper.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from raysum.config.prepare import Columns
from raysum.errors import InputError, UsageError, first_line
from raysum.logs import log
from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import scan
from raysum.readers.registry import ColumnError, parse

T = TypeVar("T")
Found = tuple[str, Paper] | InputError
"""A paper after the name of its document, or why there is none."""


def read_all(inputs: Sequence[str | os.PathLike[str]], columns: Columns | None = None) -> Iterator[Found]:
    for source in scan(inputs):
        yield from (
            [source] if isinstance(source, InputError) else without_echoes(read_documents(unpack(source), columns))
        )


def read_documents(documents: Iterable[Document | InputError], columns: Columns | None = None) -> Iterator[Found]:
    for document in documents:
        if isinstance(document, InputError):
            yield document
            continue
        try:
            for paper in parse(replace(document, columns=columns or document.columns)):
                yield paper if isinstance(paper, InputError) else (document.name, paper)
        except UsageError:
            raise
        except Exception as error:  # One document that trips a reader mustn't cost the user all the others.
            log.exception("The reader failed on %s.", document.name)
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
