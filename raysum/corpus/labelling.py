"""The steps of `prepare` that do the work: `parse` and `label`. Each row is one document, with all that it gives."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.intake import Entry, Note, take_in
from raysum.corpus.leaks import Wording
from raysum.corpus.longsumm import References
from raysum.corpus.schema import NOTES, PAPERS, paper_of, paper_row
from raysum.corpus.statistics import paper_sizes
from raysum.paper import Paper
from raysum.readers.files.batches import documents_of
from raysum.text.language import language_warning
from raysum.text.oracle import with_oracle_labels

WithRoles = Callable[[Paper], Paper]

_ENTRY = pa.struct([*PAPERS, ("split", pa.string()), ("extractive", pa.bool_())])
# This is the little that the driver needs to know of a paper to give it its place.
_RECORD = pa.struct(
    {
        "id": pa.string(),
        "source": pa.string(),
        "split": pa.string(),
        "hash": pa.string(),
        "marks": pa.list_(pa.int64()),
        "sizes": pa.map_(pa.string(), pa.int64()),
        "warnings": pa.list_(pa.string()),
    }
)


def parse(documents: pa.Table, settings: PrepareSettings, references: References | None) -> pa.Table:
    """Each document's `entries`, which are its usable papers, and its `rejects`."""
    entries, rejects = [], []
    for document in documents_of(documents):
        items = list(take_in(document, settings, references))
        entries.append([_entry_row(item) for item in items if isinstance(item, Entry)])
        rejects.append([item._asdict() for item in items if isinstance(item, Note)])
    parsed = documents.select(["chunk", "number"]).append_column("entries", pa.array(entries, pa.list_(_ENTRY)))
    return parsed.append_column("rejects", pa.array(rejects, pa.list_(pa.struct(NOTES))))


def _entry_row(entry: Entry) -> dict[str, Any]:
    return {**paper_row(entry.paper), "source": entry.source, "split": entry.split, "extractive": entry.extractive}


def label(parsed: pa.Table, settings: PrepareSettings, with_roles: WithRoles | None = None) -> pa.Table:
    """In place of the `entries`, the `papers` as the corpus stores them, and their `records`."""
    papers, records = [], []
    for entries in parsed["entries"].to_pylist():
        labelled = [_label(entry, settings, with_roles) for entry in entries]
        papers.append([row for row, _ in labelled])
        records.append([record for _, record in labelled])
    table = parsed.drop_columns("entries").append_column("papers", pa.array(papers, pa.list_(pa.struct(PAPERS))))
    return table.append_column("records", pa.array(records, pa.list_(_RECORD)))


def _label(
    entry: dict[str, Any], settings: PrepareSettings, with_roles: WithRoles | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    paper = with_oracle_labels(paper_of(entry), settings.oracle_sentences, settings.oracle)
    if with_roles:
        paper = with_roles(paper)
    row, wording = paper_row(paper), Wording(paper)
    warnings = []
    if not entry["extractive"] and wording.repeats_abstract():
        warnings.append("the abstract is repeated in the body")
    if language := language_warning(paper):
        warnings.append(f"the text may not be English: {language}")
    record = {
        "id": paper.id,
        "source": entry["source"],
        "split": entry["split"],
        "hash": hashlib.sha256(json.dumps(row).encode()).hexdigest()[:32],
        "marks": wording.marks(),
        "sizes": paper_sizes(paper, settings.recipe),
        "warnings": warnings,
    }
    return {**row, "source": entry["source"]}, record
