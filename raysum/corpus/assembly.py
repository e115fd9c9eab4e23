"""The second half of `prepare`: give each id one place in one split, and publish the corpus."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import pyarrow as pa

from raysum.config.prepare import PrepareSettings
from raysum.corpus.schema import REJECTS, read_table, write_table
from raysum.corpus.staging import Staging, reject
from raysum.corpus.store import REJECTS_FILE, SPLITS
from raysum.formats import CORPUS
from raysum.storage import Location

# Of an id's copies, a held-out one wins: the test set stays whole, and training never sees it.
_PRECEDENCE = {"test": 0, "val": 1, "train": 2, None: 3}


def split_by_hash(id: str, settings: PrepareSettings) -> str:
    position = int.from_bytes(hashlib.sha256(id.encode()).digest()[:8]) / 2**64
    if position < settings.test_share:
        return "test"
    return "val" if position < settings.test_share + settings.val_share else "train"


@dataclass(frozen=True)
class Move:
    """Which rows of a staged file go to which split."""

    staged: Location
    corpus: Location
    rows: dict[str, list[int]]

    def run(self) -> None:
        table = read_table(self.staged)
        for split, rows in self.rows.items():
            write_table(table.take(rows), self.corpus / split / self.staged.name)


@dataclass
class Plan:
    corpus: Location
    settings: PrepareSettings
    moves: list[Move] = field(default_factory=list)
    rejects: list[dict[str, str | None]] = field(default_factory=list)
    fingerprint: str = ""

    def write_rejects(self) -> None:
        write_table(pa.Table.from_pylist(self.rejects, REJECTS), self.corpus / REJECTS_FILE)

    def write_manifest(self, inputs_key: str) -> None:
        files = {
            split: {move.staged.name: len(move.rows[split]) for move in self.moves if split in move.rows}
            for split in SPLITS
        }
        causes = Counter(str(row["cause"]).partition(":")[0] for row in self.rejects)
        manifest = {
            "fingerprint": self.fingerprint,
            "settings": self.settings.model_dump(),
            "counts": {**{split: sum(files[split].values()) for split in SPLITS}, "rejected": len(self.rejects)},
            "reject_causes": dict(causes.most_common(20)),
            "inputs": inputs_key,
            "files": files,
        }
        CORPUS.write(self.corpus, manifest)


def plan_corpus(staging: Staging, chunks: Sequence[str], corpus: Location) -> Plan:
    plan = Plan(corpus, staging.settings)
    fingerprint = hashlib.sha256()
    # An unnamed database spills to disk, so the driver's memory doesn't grow with the number of ids.
    with closing(sqlite3.connect("")) as database:
        database.execute("create table kept (id primary key, precedence, chunk, row, source)")
        for chunk in chunks:
            papers = staging.record_file(chunk).read_json()["papers"]
            database.executemany(
                "insert into kept values (?, ?, ?, ?, ?) on conflict (id) do update set precedence = "
                "excluded.precedence, chunk = excluded.chunk, row = excluded.row, source = excluded.source "
                "where excluded.precedence < precedence",
                [(p["id"], _PRECEDENCE[p["split"]], chunk, row, p["source"]) for row, p in enumerate(papers)],
            )
        for chunk in chunks:
            record = staging.record_file(chunk).read_json()
            plan.rejects += record["rejects"]
            rows: dict[str, list[int]] = {}
            for row, paper in enumerate(record["papers"]):
                kept = database.execute("select chunk, row, source from kept where id = ?", (paper["id"],)).fetchone()
                if kept[:2] != (chunk, row):
                    plan.rejects.append(reject(paper["source"], paper["id"], f"repeated id: kept from {kept[2]}"))
                    continue
                split = paper["split"] or split_by_hash(paper["id"], staging.settings)
                rows.setdefault(split, []).append(row)
                fingerprint.update(f"{split} {paper['hash']}\n".encode())
            if rows:
                plan.moves.append(Move(staging.papers_file(chunk), corpus, rows))
    plan.fingerprint = fingerprint.hexdigest()[:16]
    return plan
