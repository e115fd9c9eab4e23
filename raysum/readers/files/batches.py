"""Sources and documents in pieces of a size that one worker takes at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

from raysum.errors import InputError
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import Source

CHUNK_DOCUMENTS = 128
CHUNK_BYTES = 16 << 20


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
    for item in chain.from_iterable(map(unpack, sources)):
        batch.append(item)
        size += len(item.data) if isinstance(item, Document) else 0
        if len(batch) == most or size >= CHUNK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
