"""Where `prepare`'s time goes: its steps one by one, without Ray."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from benchmarks.speed.oracle import SETTINGS
from raysum.corpus.leaks import Wording
from raysum.corpus.schema import PAPERS, paper_row, write_table
from raysum.readers import read_documents
from raysum.readers.files.batches import CHUNK_DOCUMENTS, document_batches
from raysum.readers.files.sources import find_sources
from raysum.storage.location import Location
from raysum.text.language import language_warning
from raysum.text.oracle import with_oracle_labels


def step_seconds(archive: Path) -> dict[str, float]:
    """Core-seconds per article."""
    seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def step(name: str) -> Iterator[None]:
        start = time.process_time()
        yield
        seconds[name] += time.process_time() - start

    pa.array([""])  # The first array imports pandas.
    with step("Unpacking the `.tar.gz`"):
        chunks = list(document_batches(find_sources([archive]), CHUNK_DOCUMENTS))
    for documents in chunks:
        with step("Reading: XML, paragraphs, citations and sentences"):
            papers = [item[1] for item in read_documents(documents) if isinstance(item, tuple)]
        papers = [paper for paper in papers if paper.sentences and paper.reference]
        with step("The oracle"):
            papers = [with_oracle_labels(paper, SETTINGS.oracle_sentences, SETTINGS.oracle) for paper in papers]
        with step("Checks for leaks and language"):
            for paper in papers:
                wording = Wording(paper)
                wording.marks()
                wording.repeats_abstract()
                language_warning(paper)
        with step("Rows, their JSON for the fingerprint, and Parquet"):
            rows = [paper_row(paper) for paper in papers]
            for row in rows:
                json.dumps(row)
            write_table(pa.Table.from_pylist(rows, PAPERS), Location.of(archive.with_name("steps.parquet")))
    return {name: total / sum(map(len, chunks)) for name, total in seconds.items()}
