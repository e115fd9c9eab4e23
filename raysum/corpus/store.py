"""An opened corpus."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from raysum.corpus.schema import papers_of, read_table
from raysum.errors import UsageError
from raysum.paper import Paper
from raysum.storage.formats import CORPUS
from raysum.storage.location import Location

SPLITS = ("train", "val", "test")
REJECTS_FILE = "rejects.parquet"
WARNINGS_FILE = "warnings.parquet"


@dataclass(frozen=True)
class Slice:
    """Consecutive papers of one Parquet file."""

    file: Location
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __iter__(self) -> Iterator[Paper]:
        return iter(self.papers())

    def table(self) -> pa.Table:
        return read_table(self.file).slice(self.start, len(self))

    def papers(self) -> list[Paper]:
        return papers_of(self.table())


@dataclass(frozen=True)
class Corpus:
    location: Location
    manifest: dict[str, Any]

    @classmethod
    def open(cls, name: str | os.PathLike[str] | Location) -> "Corpus":
        location = Location.of(name)
        if not CORPUS.is_at(location):
            cause = "it has no manifest.json" if location.exists() else "there is no such folder"
            raise UsageError(f"{location} is not a corpus: {cause}. `raysum prepare` makes one, or finishes one")
        return cls(location, CORPUS.read(location))

    @property
    def fingerprint(self) -> str:
        return self.manifest["fingerprint"]

    @property
    def counts(self) -> dict[str, int]:
        """Papers by split, and `rejected`."""
        return self.manifest["counts"]

    @property
    def recipe(self) -> str | None:
        return self.manifest["settings"].get("recipe")

    @property
    def has_roles(self) -> bool:
        return "roles" in self.manifest["settings"]

    def require(self, split: str) -> None:
        if split not in SPLITS:
            raise UsageError(f"the split is one of {', '.join(SPLITS)}, not {split!r}")
        if not self.counts[split]:
            others = " and ".join(f"{self.counts[name]} in {name}" for name in SPLITS if name != split)
            raise UsageError(
                f"{self.location} has no papers in its {split} split, {others}. "
                f"To give it some, prepare it again with papers in a folder named {split}"
            )

    def slices(self, split: str, size: int | None = None, limit: int | None = None) -> list[Slice]:
        """The first `limit` papers of a split, in pieces of at most `size`."""
        left = self.counts[split] if limit is None else limit
        slices: list[Slice] = []
        for name, papers in self.manifest["files"][split].items():
            taken = min(papers, left)
            left -= taken
            step = size or papers
            slices += (Slice(self.location / split / name, i, min(i + step, taken)) for i in range(0, taken, step))
        return slices

    def papers(self, split: str, limit: int | None = None) -> Iterator[Paper]:
        for part in self.slices(split, limit=limit):
            yield from part.papers()

    def rejects(self) -> list[dict[str, str | None]]:
        return read_table(self.location / REJECTS_FILE).to_pylist()

    def warnings(self) -> list[dict[str, str | None]]:
        return read_table(self.location / WARNINGS_FILE).to_pylist() if self.manifest.get("warning_causes") else []
