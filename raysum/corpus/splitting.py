"""Which split each paper goes to."""

import hashlib
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from raysum.config.prepare import PrepareSettings


@dataclass(frozen=True)
class Splitter:
    settings: PrepareSettings
    listed: Mapping[str, str] = field(default_factory=dict)
    """The split of each id in the user's lists."""

    def given(self, id: str, named: str | None) -> str | None:
        return self.listed.get(id, named)

    def by_hash(self, id: str) -> str:
        position = int.from_bytes(hashlib.sha256(id.encode()).digest()[:8]) / 2**64
        if position < self.settings.test_share:
            return "test"
        return "val" if position < self.settings.test_share + self.settings.val_share else "train"


class Copies:
    """Finds papers that are one paper under several ids, by the marks of their wording."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("create table marks (mark, split, id, primary key (mark, split)) without rowid")

    def add(self, id: str, split: str, marks: Sequence[int]) -> None:
        self._database.executemany("insert or ignore into marks values (?, ?, ?)", [(m, split, id) for m in marks])

    def find(self, marks: Sequence[int]) -> dict[str, str]:
        """By split, the id of a copy that was added to it."""
        query = f"select split, min(id) from marks where mark in ({','.join('?' * len(marks))}) group by split"
        return dict(self._database.execute(query, marks))
