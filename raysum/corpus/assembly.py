"""The second half of `prepare`: give each id one place in one split, and publish the corpus."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.intake import Note
from raysum.corpus.schema import NOTES, read_table, write_table
from raysum.corpus.splitting import Copies, Splitter
from raysum.corpus.staging import Staging
from raysum.corpus.statistics import Statistics
from raysum.corpus.store import REJECTS_FILE, SPLITS, WARNINGS_FILE
from raysum.storage.formats import CORPUS
from raysum.storage.location import Location

# Of an id's copies, a held-out one wins: the test set stays whole, and training never sees it.
_PRECEDENCE = {"test": 0, "val": 1, "train": 2, None: 3}


@dataclass(frozen=True)
class Move:
    """Which rows of a staged file go to which split."""

    staged: Location
    corpus: Location
    rows: dict[str, list[int]]

    def run(self) -> None:
        # Reading it tests its checksums, so a file that can be copied as it is gets read too.
        table = read_table(self.staged)
        for split, rows in self.rows.items():
            file = self.corpus / split / self.staged.name
            if len(rows) == len(table):
                self.staged.copy_to(file)
            else:
                write_table(table.take(rows), file)


class Notes:
    """Held as Arrow, since a recipe may leave out millions of papers."""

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
    """`listed` gives the split of some ids."""
    plan = Plan(corpus, staging.settings)
    # An unnamed database spills to disk, so the driver's memory doesn't grow with the number of ids.
    with closing(sqlite3.connect("")) as database:
        planner = _Planner(plan, Splitter(staging.settings, listed or {}), database)
        for chunk in chunks:
            planner.register(chunk, staging.record_file(chunk).read_json()["papers"])
        for chunk in chunks:
            if rows := planner.place(chunk, staging.record_file(chunk).read_json()):
                plan.moves.append(Move(staging.papers_file(chunk), corpus, rows))
        planner.finish()
    return plan


class _Planner:
    def __init__(self, plan: Plan, splitter: Splitter, database: sqlite3.Connection) -> None:
        self._plan, self._splitter, self._database = plan, splitter, database
        self._copies = Copies(database)
        self._fingerprint = hashlib.sha256()
        # LongSumm has several summaries of some papers, under unrelated ids, and its split is ours to draw.
        self._copies_stay_together = plan.settings.recipe == "longsumm"
        database.execute("create table kept (id primary key, precedence, chunk, row, source, split)")

    def register(self, chunk: str, papers: Iterable[dict[str, Any]]) -> None:
        for row, paper in enumerate(papers):
            split = self._splitter.given(paper["id"], paper["split"])
            self._database.execute(
                "insert into kept values (?, ?, ?, ?, ?, ?) on conflict (id) do update set precedence = "
                "excluded.precedence, chunk = excluded.chunk, row = excluded.row, source = excluded.source, "
                "split = excluded.split where excluded.precedence < precedence",
                (paper["id"], _PRECEDENCE[split], chunk, row, paper["source"], split),
            )
            if split and self._copies_stay_together:
                self._copies.add(paper["id"], split, paper["marks"])

    def place(self, chunk: str, record: dict[str, Any]) -> dict[str, list[int]]:
        """The chunk's rows, by split."""
        rows: dict[str, list[int]] = {}
        rejects, warnings = [Note(*note) for note in record["rejects"]], []
        for row, paper in enumerate(record["papers"]):
            id, source = paper["id"], paper["source"]
            query = "select chunk, row, source, split from kept where id = ?"
            *place, kept_source, split = self._database.execute(query, (id,)).fetchone()
            if place != [chunk, row]:
                rejects.append(Note(source, id, f"repeated id: kept from {kept_source}"))
                if self._splitter.given(id, paper["split"]) not in (None, split):
                    warnings.append(Note(source, id, f"one id in two splits, and kept in one: in {split}"))
                continue
            copies = self._copies.find(paper["marks"])
            if not split:
                split = min(copies) if copies and self._copies_stay_together else self._splitter.by_hash(id)
            self._copies.add(id, split, paper["marks"])
            causes = [*paper["warnings"]]
            if others := [f"{copy} in {other}" for other, copy in copies.items() if other != split and copy != id]:
                causes.append(f"one paper in two splits, under different ids: this one in {split}, {', '.join(others)}")
            warnings += (Note(source, id, cause) for cause in causes)
            rows.setdefault(split, []).append(row)
            self._plan.statistics.add(split, paper["sizes"])
            self._fingerprint.update(f"{split} {paper['hash']}\n".encode())
        self._plan.rejects.extend(rejects)
        self._plan.warnings.extend(warnings)
        return rows

    def finish(self) -> None:
        self._plan.fingerprint = self._fingerprint.hexdigest()[:16]
        absent = [
            Note(f"the {split} ids", id, "a listed id is not in the corpus")
            for id, split in self._splitter.listed.items()
            if not self._database.execute("select 1 from kept where id = ?", (id,)).fetchone()
        ]
        self._plan.warnings.extend(absent)
