"""The first half of `prepare`: cut the inputs into chunks, and parse and label each into a staged file.

Chunks depend on the inputs alone, so neither the number of workers nor an interruption changes the corpus.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.schema import PAPERS, paper_row, write_table
from raysum.errors import InputError, first_line
from raysum.paper import Paper
from raysum.storage import Location
from raysum.text.oracle import with_oracle_labels
from raysum.text.readers import Document, Source, parse, unpack
from raysum.text.rouge import stems

CHUNK_DOCUMENTS = 128
CHUNK_BYTES = 16 << 20


@dataclass(frozen=True)
class Chunk:
    name: str
    """Sorts in input order."""
    documents: list[Document | InputError]
    """Empty if an earlier attempt has staged this chunk."""


@dataclass(frozen=True)
class Staging:
    folder: Location
    settings: PrepareSettings

    def papers_file(self, chunk: str) -> Location:
        return self.folder / f"{chunk}.parquet"

    def record_file(self, chunk: str) -> Location:
        return self.folder / f"{chunk}.json"

    def chunks(self, number: int, sources: Sequence[Source]) -> Iterator[Chunk]:
        """Unpack a group of sources, without parsing them."""
        for index, documents in enumerate(document_batches(sources, CHUNK_DOCUMENTS)):
            name = f"{number:06d}-{index:06d}"
            yield Chunk(name, [] if self.record_file(name).exists() else documents)

    def stage(self, chunk: Chunk) -> tuple[str, int, bool]:
        """Returns the chunk's name, how many articles it held, and whether it was staged before."""
        if not chunk.documents:
            record = self.record_file(chunk.name).read_json()
            return chunk.name, len(record["papers"]) + len(record["rejects"]), True
        rows, papers, rejects = [], [], []
        for document in chunk.documents:
            if isinstance(document, InputError):
                rejects.append(reject(document.source, None, document.cause))
                continue
            for item in _parse_or_reject(document):
                if isinstance(item, InputError):
                    rejects.append(reject(item.source, None, item.cause))
                elif cause := _unusable(item):
                    rejects.append(reject(document.name, item.id, cause))
                else:
                    row = paper_row(with_oracle_labels(item, self.settings.oracle_sentences, self.settings.oracle))
                    digest = hashlib.sha256(json.dumps(row).encode()).hexdigest()[:32]
                    rows.append({**row, "source": _storable(document.name)})
                    papers.append(
                        {"id": item.id, "source": rows[-1]["source"], "split": document.split, "hash": digest}
                    )
        write_table(pa.Table.from_pylist(rows, PAPERS), self.papers_file(chunk.name))
        self.record_file(chunk.name).write_json({"papers": papers, "rejects": rejects})
        return chunk.name, len(papers) + len(rejects), False


def _parse_or_reject(document: Document) -> Iterator[Paper | InputError]:
    try:
        for item in parse(document):
            yield item if isinstance(item, InputError) else replace(item, id=_storable(item.id))
    except Exception as error:  # Among a million articles, one that trips a reader mustn't end the job.
        yield InputError(document.name, f"the reader failed: {type(error).__name__}, {first_line(error)}")


def reject(source: str, id: str | None, cause: str) -> dict[str, str | None]:
    return {"source": _storable(source), "id": id, "cause": _storable(cause)}


def _storable(text: str) -> str:
    """A file's name needn't be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()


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


def inputs_key(sources: Sequence[Source], settings: PrepareSettings) -> str:
    """Changes with any input file or setting, so that stale work is never reused."""
    digest = hashlib.sha256(repr((settings.model_dump(), CHUNK_DOCUMENTS, CHUNK_BYTES)).encode())
    for source in sources:
        digest.update(ascii((str(source.location), source.split, source.size, source.modified)).encode())
    return digest.hexdigest()[:16]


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


def _unusable(paper: Paper) -> str | None:
    if not paper.sentences:
        return "no body"
    if not paper.reference:
        return "no abstract"
    if not stems(paper.reference):
        return "ROUGE can't score the abstract: it has no Latin letters or digits"
    return None
