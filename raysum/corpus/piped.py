"""Inputs of `prepare` that are no files: standard input and datasets. They are saved where workers can read them."""

import hashlib
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from raysum.errors import UsageError
from raysum.readers.files.sources import STDIN, Source
from raysum.readers.records.parquet import as_json
from raysum.storage.location import Location


@dataclass(frozen=True)
class Rows:
    """A dataset of records."""

    name: str
    split: str | None
    tables: Iterable[pa.Table]


@contextmanager
def saving(inputs: Sequence[Source | Rows], folder: Location) -> Iterator[tuple[list[Source], Callable[[], None]]]:
    """Yields the inputs with files in `folder` in place of such ones, and what writes them once the folder is ours."""
    sources: list[Source] = []
    spools: dict[Location, IO[bytes]] = {}

    def save() -> None:
        for file, spool in spools.items():
            spool.seek(0)
            with file.writer() as stream:
                shutil.copyfileobj(spool, stream)

    with ExitStack() as stack:
        for given in inputs:
            if isinstance(given, Source) and given != STDIN:
                sources.append(given)
                continue
            file = folder / given.name
            spool = spools[file] = stack.enter_context(tempfile.TemporaryFile())
            if isinstance(given, Rows):
                _write_records(given, spool)
            elif sys.stdin:
                shutil.copyfileobj(sys.stdin.buffer, spool)
            size = spool.tell()
            spool.seek(0)
            # It has no time of change, so its checksum tells whether it is the input of an earlier attempt.
            checksum = int.from_bytes(hashlib.file_digest(spool, "sha256").digest()[:8])
            sources.append(Source(file, given.name, given.split, size, checksum))
        yield sources, save


def _write_records(rows: Rows, file: IO[bytes]) -> None:
    # Unlike Parquet's, the bytes of JSON lines don't depend on the dataset's blocks, whose types may also differ.
    file.writelines(as_json(record) + b"\n" for table in rows.tables for record in table.to_pylist())
    if not file.tell():
        raise UsageError(f"{rows.name} has no rows")
