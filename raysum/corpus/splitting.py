"""Which copy of each id is kept, and which split it goes to."""

import hashlib
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from raysum.config.prepare import PrepareSettings
from raysum.corpus.intake import Note

# Of an id's copies, a held-out one wins, so that the test set stays whole and training never sees it.
_PRECEDENCE = {"test": 0, "val": 1, "train": 2, None: 3}

Place = tuple[str, int]
"""A staged paper's piece, and its row in that piece."""


def split_by_hash(id: str, settings: PrepareSettings) -> str:
    position = int.from_bytes(hashlib.sha256(id.encode()).digest()[:8]) / 2**64
    if position < settings.test_share:
        return "test"
    return "val" if position < settings.test_share + settings.val_share else "train"


class Splitter:
    """Every paper is registered before any is assigned, because the copy of an id that wins may come last."""

    def __init__(self, settings: PrepareSettings, listed: Mapping[str, str]) -> None:
        """`listed` has the split of each id in the user's lists."""
        self._settings, self._listed = settings, listed
        # LongSumm has several summaries of some papers, under unrelated ids, and they must not be split apart.
        self._copies_stay_together = settings.recipe == "longsumm"
        # An unnamed database spills to disk, so the driver's memory doesn't grow with the number of ids.
        self._database = sqlite3.connect("")
        self._database.execute("create table kept (id primary key, precedence, piece, row, source, split)")
        self._database.execute("create table marks (mark, split, id, primary key (mark, split)) without rowid")

    def close(self) -> None:
        self._database.close()

    def register(self, paper: dict[str, Any], place: Place) -> None:
        split = self._listed.get(paper["id"], paper["split"])
        self._database.execute(
            "insert into kept values (?, ?, ?, ?, ?, ?) on conflict (id) do update set precedence = "
            "excluded.precedence, piece = excluded.piece, row = excluded.row, source = excluded.source, "
            "split = excluded.split where excluded.precedence < precedence",
            (paper["id"], _PRECEDENCE[split], *place, paper["source"], split),
        )
        if split and self._copies_stay_together:
            self._remember(paper["id"], split, paper["marks"])

    def assign(self, paper: dict[str, Any], place: Place, rejects: list[Note], warnings: list[Note]) -> str | None:
        """The paper's split, or None if another copy of its id is kept. Its notes are added to the two lists."""
        id, source = paper["id"], paper["source"]
        query = "select piece, row, source, split from kept where id = ?"
        piece, row, kept_source, split = self._database.execute(query, (id,)).fetchone()
        if (piece, row) != place:
            rejects.append(Note(source, id, f"repeated id: kept from {kept_source}"))
            if self._listed.get(id, paper["split"]) not in (None, split):
                warnings.append(Note(source, id, f"one id in two splits, and kept in one: in {split}"))
            return None
        copies = self._copies(paper["marks"])
        if not split:
            split = min(copies) if copies and self._copies_stay_together else split_by_hash(id, self._settings)
        self._remember(id, split, paper["marks"])
        causes = [*paper["warnings"]]
        if others := [f"{copy} in {other}" for other, copy in copies.items() if other != split and copy != id]:
            causes.append(f"one paper in two splits, under different ids: this one in {split}, {', '.join(others)}")
        warnings += (Note(source, id, cause) for cause in causes)
        return split

    def absent_ids(self) -> list[Note]:
        return [
            Note(f"the {split} ids", id, "a listed id is not in the corpus")
            for id, split in self._listed.items()
            if not self._database.execute("select 1 from kept where id = ?", (id,)).fetchone()
        ]

    def _remember(self, id: str, split: str, marks: Sequence[int]) -> None:
        self._database.executemany("insert or ignore into marks values (?, ?, ?)", [(m, split, id) for m in marks])

    def _copies(self, marks: Sequence[int]) -> dict[str, str]:
        """For each split that has a paper with one of these marks of wording, that paper's id."""
        query = f"select split, min(id) from marks where mark in ({','.join('?' * len(marks))}) group by split"
        return dict(self._database.execute(query, marks))
