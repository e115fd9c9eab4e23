"""The second half of `prepare`: give each id one place in one split, and publish the corpus."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.intake import Note
from raysum.corpus.schema import NOTES, read_table, write_table
from raysum.corpus.splitting import Splitter
from raysum.corpus.staging import Piece, Staging
from raysum.corpus.statistics import Statistics
from raysum.corpus.store import REJECTS_FILE, SPLITS, WARNINGS_FILE
from raysum.storage.formats import CORPUS
from raysum.storage.location import Location


def publish(places: pa.Table, staging: Staging, corpus: Location) -> pa.Table:
    """Write one chunk's papers to their splits. `places` has each paper's staged `piece`, `row` there and `split`."""
    rows: dict[str, dict[Piece, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place in places.to_pylist():
        rows[place["split"]][Piece.named(place["piece"])].append(place["row"])
    staged = {piece: read_table(staging.papers_file(piece)) for piece in set().union(*rows.values())}
    for split, by_piece in rows.items():
        papers = pa.concat_tables(staged[piece].take(some) for piece, some in by_piece.items())
        write_table(papers.combine_chunks(), corpus / split / _file_name(min(staged).chunk))
    return places


def _file_name(chunk: str) -> str:
    return f"{chunk}.parquet"


class Notes:
    """Rejects or warnings. They are held as Arrow batches, since a recipe may leave out millions of papers."""

    def __init__(self) -> None:
        self._batches: list[pa.RecordBatch] = []
        self.causes: Counter[str] = Counter()
        self.first: Note | None = None

    def __len__(self) -> int:
        return self.causes.total()

    def extend(self, notes: Sequence[Note]) -> None:
        if notes:
            self._batches.append(pa.RecordBatch.from_pylist([note._asdict() for note in notes], NOTES))
            self.causes.update(note.cause.partition(":")[0] for note in notes)
            self.first = self.first or notes[0]

    def write(self, file: Location) -> None:
        write_table(pa.Table.from_batches(self._batches, NOTES), file)


@dataclass
class Plan:
    corpus: Location
    settings: PrepareSettings
    places: list[pa.Table] = field(default_factory=list)
    """For each chunk that has papers, what `publish` takes."""
    files: dict[str, Counter[str]] = field(default_factory=lambda: {split: Counter() for split in SPLITS})
    """By split, the number of papers in each file."""
    rejects: Notes = field(default_factory=Notes)
    warnings: Notes = field(default_factory=Notes)
    statistics: Statistics = field(default_factory=Statistics)
    fingerprint: str = ""

    def write_rejects(self) -> None:
        self.rejects.write(self.corpus / REJECTS_FILE)

    def write_manifest(self, inputs_key: str) -> None:
        if self.warnings:
            self.warnings.write(self.corpus / WARNINGS_FILE)
        manifest = {
            "fingerprint": self.fingerprint,
            "settings": self.settings.recorded(),
            "counts": {**{split: self.files[split].total() for split in SPLITS}, "rejected": len(self.rejects)},
            "reject_causes": dict(self.rejects.causes.most_common(20)),
            "warning_causes": dict(self.warnings.causes.most_common()),
            "statistics": self.statistics.table(),
            "inputs": inputs_key,
            "files": self.files,
        }
        CORPUS.write(self.corpus, manifest)


def plan_corpus(
    staging: Staging, pieces: Iterable[Piece], corpus: Location, listed: Mapping[str, str] | None = None
) -> Plan:
    """Decide every paper's place from the pieces' records alone. `listed` gives the split of some ids."""
    plan, fingerprint, pieces = Plan(corpus, staging.settings), hashlib.sha256(), sorted(pieces)
    with closing(Splitter(staging.settings, listed or {})) as splitter:
        for piece in pieces:
            for row, paper in enumerate(staging.record_file(piece).read_json()["papers"]):
                splitter.register(paper, (str(piece), row))
        for chunk, own in groupby(pieces, lambda piece: piece.chunk):
            records = {str(piece): staging.record_file(piece).read_json() for piece in own}
            rejects = [Note(**note) for record in records.values() for note in record["rejects"]]
            warnings: list[Note] = []
            places = []
            for name, record in records.items():
                for row, paper in enumerate(record["papers"]):
                    if split := splitter.assign(paper, (name, row), rejects, warnings):
                        places.append({"piece": name, "row": row, "split": split})
                        plan.files[split][_file_name(chunk)] += 1
                        plan.statistics.add(split, paper["sizes"])
                        fingerprint.update(f"{split} {paper['hash']}\n".encode())
            plan.rejects.extend(rejects)
            plan.warnings.extend(warnings)
            if places:
                plan.places.append(pa.Table.from_pylist(places))
        plan.warnings.extend(splitter.absent_ids())
    plan.fingerprint = fingerprint.hexdigest()[:16]
    return plan
