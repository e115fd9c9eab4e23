"""The first half of `prepare`: read, parse, label and write the documents, into staged files that outlast a kill.

The inputs alone decide how documents are cut into chunks, and a chunk becomes one file in each split. Ray cuts its
blocks elsewhere, so a chunk is staged in pieces. Neither the blocks nor an interruption changes the corpus.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus import labelling
from raysum.corpus.longsumm import References
from raysum.corpus.schema import write_table
from raysum.readers.files.batches import CHUNK_BYTES, CHUNK_DOCUMENTS, read_chunks
from raysum.readers.files.sources import Source
from raysum.storage.location import Location


class Piece(NamedTuple):
    """Consecutive documents of one chunk. Pieces sort in the order of the inputs."""

    chunk: str
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.chunk}_{self.start}_{self.stop}"

    @classmethod
    def named(cls, name: str) -> Self:
        chunk, start, stop = name.split("_")
        return cls(chunk, int(start), int(stop))


@dataclass(frozen=True)
class Staging:
    folder: Location
    settings: PrepareSettings

    def papers_file(self, piece: Piece) -> Location:
        return self.folder / f"{piece}.parquet"

    def record_file(self, piece: Piece) -> Location:
        """It is written after the papers, so a piece that has it is whole."""
        return self.folder / f"{piece}.json"

    @property
    def _references_file(self) -> Location:
        return self.folder / "references"

    def begin(self, sources: Sequence[Source]) -> list[Piece]:
        """Returns the pieces that earlier attempts have staged."""
        # LongSumm's summaries are gathered first, since a paper's summary may be in any chunk.
        if self.settings.recipe == "longsumm" and not self._references_file.exists():
            References.gather(sources).save(self._references_file)
        names = (file.name for file in self.folder.children())
        pieces: list[Piece] = []
        for piece in sorted(Piece.named(name.removesuffix(".json")) for name in names if name.endswith(".json")):
            # A worker that outlived its driver may have staged documents which the next attempt staged too.
            if not pieces or piece.chunk != pieces[-1].chunk or piece.start >= pieces[-1].stop:
                pieces.append(piece)
        return pieces

    def articles(self, piece: Piece) -> int:
        record = self.record_file(piece).read_json()
        return len(record["papers"]) + len(record["rejects"])

    def read(self, sources: pa.Table, staged: Sequence[Piece] = ()) -> Iterator[pa.Table]:
        """The documents that aren't yet staged."""
        done = defaultdict(list)
        for piece in staged:
            done[piece.chunk].append(range(piece.start, piece.stop))
        for documents in read_chunks(sources):
            if ranges := done.get(documents["chunk"][0].as_py()):
                documents = documents.filter([not any(n in some for some in ranges) for n in range(len(documents))])
            yield documents

    def parse(self, documents: pa.Table) -> pa.Table:
        references = References.load(self._references_file) if self.settings.recipe == "longsumm" else None
        return labelling.parse(documents, self.settings, references)

    def write(self, labelled: pa.Table) -> pa.Table:
        """For each document, the `piece` that it went to, and how many `articles` it gave."""
        rows = labelled.drop_columns("papers").to_pylist()
        written: list[dict[str, object]] = []
        # Within a run of consecutive documents, a document's number less its row is constant.
        for (chunk, _), numbered in groupby(
            enumerate(rows), lambda pair: (pair[1]["chunk"], pair[1]["number"] - pair[0])
        ):
            run = [row for _, row in numbered]
            piece = Piece(chunk, run[0]["number"], run[-1]["number"] + 1)
            papers = labelled["papers"].slice(len(written), len(run)).combine_chunks().flatten()
            write_table(pa.Table.from_struct_array(papers), self.papers_file(piece))
            record = {
                "papers": [paper for row in run for paper in row["records"]],
                "rejects": [reject for row in run for reject in row["rejects"]],
            }
            self.record_file(piece).write_bytes(json.dumps(record).encode())
            written += ({"piece": str(piece), "articles": len(row["records"]) + len(row["rejects"])} for row in run)
        return pa.Table.from_pylist(written)


def inputs_key(sources: Sequence[Source], settings: PrepareSettings, listed: Mapping[str, str]) -> str:
    """A hash that changes with any input file or setting, so that stale work is never reused."""
    digest = hashlib.sha256(repr((settings.recorded(), CHUNK_DOCUMENTS, CHUNK_BYTES)).encode())
    for source in sources:
        digest.update(ascii((str(source.location), source.split, source.size, source.modified)).encode())
    for pair in sorted(listed.items()):
        digest.update(ascii(pair).encode())
    return digest.hexdigest()[:16]
