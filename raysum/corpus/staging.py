"""The first half of `prepare`: cut the inputs into chunks, and parse and label each into a staged file.

Chunks depend on the inputs alone, so neither the number of workers nor an interruption changes the corpus.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.intake import Entry, take_in
from raysum.corpus.leaks import Wording
from raysum.corpus.longsumm import References
from raysum.corpus.schema import PAPERS, paper_row, write_table
from raysum.corpus.statistics import paper_sizes
from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.files.batches import CHUNK_BYTES, CHUNK_DOCUMENTS, document_batches
from raysum.readers.files.sources import Source
from raysum.storage.location import Location
from raysum.text.language import language_warning
from raysum.text.oracle import with_oracle_labels

WithRoles = Callable[[Paper], Paper]


@dataclass(frozen=True)
class Chunk:
    name: str
    """The names sort in the order of the inputs."""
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

    @property
    def _references_file(self) -> Location:
        return self.folder / "references"

    def begin(self, sources: Sequence[Source]) -> None:
        """Gather LongSumm's summaries before any chunk is staged, since a paper's summary may be in any chunk."""
        if self.settings.recipe == "longsumm" and not self._references_file.exists():
            References.gather(sources).save(self._references_file)

    def chunks(self, number: int, sources: Sequence[Source]) -> Iterator[Chunk]:
        """Unpack a group of sources, without parsing them."""
        for index, documents in enumerate(document_batches(sources, CHUNK_DOCUMENTS)):
            name = f"{number:06d}-{index:06d}"
            yield Chunk(name, [] if self.record_file(name).exists() else documents)

    def stage(self, chunk: Chunk, with_roles: WithRoles | None = None) -> tuple[str, int, bool]:
        """Returns the chunk's name, how many articles it held, and whether it was staged before."""
        if not chunk.documents:
            record = self.record_file(chunk.name).read_json()
            return chunk.name, len(record["papers"]) + len(record["rejects"]), True
        references = References.load(self._references_file) if self.settings.recipe == "longsumm" else None
        rows, papers, rejects = [], [], []
        for document in chunk.documents:
            for item in take_in(document, self.settings, references):
                if isinstance(item, Entry):
                    row, record = self._label(item, with_roles)
                    rows.append(row)
                    papers.append(record)
                else:
                    rejects.append(item)
        write_table(pa.Table.from_pylist(rows, PAPERS), self.papers_file(chunk.name))
        self.record_file(chunk.name).write_bytes(json.dumps({"papers": papers, "rejects": rejects}).encode())
        return chunk.name, len(papers) + len(rejects), False

    def _label(self, entry: Entry, with_roles: WithRoles | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The paper's row, and the little that the driver needs to know of it."""
        paper = with_oracle_labels(entry.paper, self.settings.oracle_sentences, self.settings.oracle)
        if with_roles:
            paper = with_roles(paper)
        row, wording = paper_row(paper), Wording(paper)
        warnings = []
        if not entry.extractive and wording.repeats_abstract():
            warnings.append("the abstract is repeated in the body")
        if language := language_warning(paper):
            warnings.append(f"the text may not be English: {language}")
        record = {
            "id": paper.id,
            "source": entry.source,
            "split": entry.split,
            "hash": hashlib.sha256(json.dumps(row).encode()).hexdigest()[:32],
            "marks": wording.marks(),
            "sizes": paper_sizes(paper, self.settings.recipe),
            "warnings": warnings,
        }
        return {**row, "source": entry.source}, record


def inputs_key(sources: Sequence[Source], settings: PrepareSettings, listed: Mapping[str, str]) -> str:
    """A hash that changes with any input file or setting, so that stale work is never reused."""
    digest = hashlib.sha256(repr((settings.recorded(), CHUNK_DOCUMENTS, CHUNK_BYTES)).encode())
    for source in sources:
        digest.update(ascii((str(source.location), source.split, source.size, source.modified)).encode())
    for pair in sorted(listed.items()):
        digest.update(ascii(pair).encode())
    return digest.hexdigest()[:16]
