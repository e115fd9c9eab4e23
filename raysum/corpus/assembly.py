"""The second half of `prepare`: give each id one place in one split, and publish the corpus."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.intake import Note
from raysum.corpus.schema import NOTES, read_table, write_table
from raysum.corpus.splitting import Splitter
from raysum.corpus.staging import Staging
from raysum.corpus.statistics import Statistics
from raysum.corpus.store import REJECTS_FILE, SPLITS, WARNINGS_FILE
from raysum.storage.formats import CORPUS
from raysum.storage.location import Location


@dataclass(frozen=True)
class Move:
    """Which rows of a staged file go to which split."""

    staged: Location
    corpus: Location
    rows: dict[str, list[int]]

    def run(self) -> None:
        # Even a file that can be copied as it is gets read first, because reading tests its checksums.
        table = read_table(self.staged)
        for split, rows in self.rows.items():
            file = self.corpus / split / self.staged.name
            if len(rows) == len(table):
                self.staged.copy_to(file)
            else:
                write_table(table.take(rows), file)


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
    moves: list[Move] = field(default_factory=list)
    rejects: Notes = field(default_factory=Notes)
    warnings: Notes = field(default_factory=Notes)
    statistics: Statistics = field(default_factory=Statistics)
    fingerprint: str = ""

    def write_rejects(self) -> None:
        self.rejects.write(self.corpus / REJECTS_FILE)

    def write_manifest(self, inputs_key: str) -> None:
        if self.warnings:
            self.warnings.write(self.corpus / WARNINGS_FILE)
        files = {
            split: {move.staged.name: len(move.rows[split]) for move in self.moves if split in move.rows}
            for split in SPLITS
        }
        manifest = {
            "fingerprint": self.fingerprint,
            "settings": self.settings.recorded(),
            "counts": {**{split: sum(files[split].values()) for split in SPLITS}, "rejected": len(self.rejects)},
            "reject_causes": dict(self.rejects.causes.most_common(20)),
            "warning_causes": dict(self.warnings.causes.most_common()),
            "statistics": self.statistics.table(),
            "inputs": inputs_key,
            "files": files,
        }
        CORPUS.write(self.corpus, manifest)


def plan_corpus(
    staging: Staging, chunks: Sequence[str], corpus: Location, listed: Mapping[str, str] | None = None
) -> Plan:
    """Decide every paper's place from the chunks' records alone. `listed` gives the split of some ids."""
    plan, fingerprint = Plan(corpus, staging.settings), hashlib.sha256()
    with closing(Splitter(staging.settings, listed or {})) as splitter:
        for chunk in chunks:
            for row, paper in enumerate(staging.record_file(chunk).read_json()["papers"]):
                splitter.register(paper, (chunk, row))
        for chunk in chunks:
            record = staging.record_file(chunk).read_json()
            rejects = [Note(*note) for note in record["rejects"]]
            warnings: list[Note] = []
            rows: dict[str, list[int]] = {}
            for row, paper in enumerate(record["papers"]):
                if split := splitter.assign(paper, (chunk, row), rejects, warnings):
                    rows.setdefault(split, []).append(row)
                    plan.statistics.add(split, paper["sizes"])
                    fingerprint.update(f"{split} {paper['hash']}\n".encode())
            plan.rejects.extend(rejects)
            plan.warnings.extend(warnings)
            if rows:
                plan.moves.append(Move(staging.papers_file(chunk), corpus, rows))
        plan.warnings.extend(splitter.absent_ids())
    plan.fingerprint = fingerprint.hexdigest()[:16]
    return plan
