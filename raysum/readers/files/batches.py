"""Sources and documents as Arrow tables, in pieces of a size that one worker takes at a time."""

import os
import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from raysum.errors import InputError
from raysum.logs import log
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import Source
from raysum.steps import storable
from raysum.storage.location import Location

CHUNK_DOCUMENTS = 128
CHUNK_BYTES = 16 << 20

_SECONDS_BEFORE_RETRY = 1

# The path is binary, because a file's name needn't be valid Unicode.
_SOURCES = pa.schema(
    {
        "group": pa.int32(),
        "path": pa.binary(),
        "root": pa.string(),
        "name": pa.string(),
        "split": pa.string(),
        "size": pa.int64(),
    }
)
# `number` is the document's place in its chunk. A document that can't be unpacked has a `cause` and no `data`.
_DOCUMENTS = pa.schema(
    {
        "chunk": pa.string(),
        "number": pa.int32(),
        "name": pa.string(),
        "data": pa.large_binary(),
        "split": pa.string(),
        "record": pa.int64(),
        "cause": pa.string(),
    }
)


def group_sources(sources: Sequence[Source]) -> list[list[Source]]:
    """Groups that are unpacked side by side: many small files, or one large archive."""
    groups: list[list[Source]] = [[]]
    size = 0
    for source in sources:
        if groups[-1] and (len(groups[-1]) == CHUNK_DOCUMENTS or size + source.size > CHUNK_BYTES):
            groups.append([])
            size = 0
        groups[-1].append(source)
        size += source.size
    return groups


def document_batches(sources: Sequence[Source], most: int) -> Iterator[list[Document | InputError]]:
    batch: list[Document | InputError] = []
    size = 0
    for item in chain.from_iterable(map(_unpack_patiently, sources)):
        batch.append(item)
        size += len(item.data) if isinstance(item, Document) else 0
        if len(batch) == most or size >= CHUNK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _unpack_patiently(source: Source) -> Iterator[Document | InputError]:
    """A fault of a remote store looks like a damaged file, so it is believed only if it recurs at the same place."""
    given, doubted = 0, -1
    while True:
        for item in islice(unpack(source), given, None):
            if given > doubted and not source.location.is_local and _may_be_the_stores_fault(item, source):
                break
            given += 1
            yield item
        else:
            return
        log.warning("Reading again after %s", item)
        doubted = given
        time.sleep(_SECONDS_BEFORE_RETRY)


def _may_be_the_stores_fault(item: Document | InputError, source: Source) -> bool:
    return isinstance(item, InputError) and (item.source == source.name or item.cause.startswith("can't be read"))


def source_table(number: int, group: Sequence[Source]) -> pa.Table:
    rows = [(number, os.fsencode(s.location.path), s.location.root, s.name, s.split, s.size) for s in group]
    return pa.Table.from_struct_array(pa.array(rows, pa.struct(_SOURCES)))


def read_chunks(group: pa.Table) -> Iterator[pa.Table]:
    """Unpack a `source_table` without parsing anything. The chunks' names sort in the order of the inputs."""
    rows = group.to_pylist()
    sources = [Source(Location(os.fsdecode(r["path"]), r["root"]), r["name"], r["split"], r["size"]) for r in rows]
    for index, documents in enumerate(document_batches(sources, CHUNK_DOCUMENTS)):
        chunk = f"{rows[0]['group']:06d}-{index:06d}"
        found = [{"chunk": chunk, "number": number, **_row(item)} for number, item in enumerate(documents)]
        yield pa.Table.from_pylist(found, _DOCUMENTS)


def _row(item: Document | InputError) -> dict[str, Any]:
    if isinstance(item, InputError):
        return {"name": storable(item.source), "cause": storable(item.cause)}
    return {"name": storable(item.name), "data": item.data, "split": item.split, "record": item.record}


def documents_of(table: pa.Table) -> list[Document | InputError]:
    return [
        Document(r["name"], r["data"], r["split"], r["record"])
        if r["cause"] is None
        else InputError(r["name"], r["cause"])
        for r in table.to_pylist()
    ]
