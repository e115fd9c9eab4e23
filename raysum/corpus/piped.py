"""Standard input as an input of `prepare`. Only the driver has it, so it is saved where the workers can read it."""

import hashlib
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from raysum.readers.files.sources import STDIN, Source
from raysum.storage.location import Location


@contextmanager
def saving_stdin(sources: Sequence[Source], file: Location) -> Iterator[tuple[Sequence[Source], Callable[[], None]]]:
    """Yields the sources with `file` in place of standard input, and what writes it once the folder is ours."""
    if STDIN not in sources:
        yield sources, lambda: None
        return
    with tempfile.TemporaryFile() as spool:
        if sys.stdin:
            shutil.copyfileobj(sys.stdin.buffer, spool)
        size = spool.tell()
        spool.seek(0)
        # A pipe has no time of change, so its checksum tells whether it is the input of an earlier attempt.
        checksum = int.from_bytes(hashlib.file_digest(spool, "sha256").digest()[:8])
        saved = replace(STDIN, location=file, size=size, modified=checksum)

        def save() -> None:
            spool.seek(0)
            with file.writer() as stream:
                shutil.copyfileobj(spool, stream)

        yield [saved if source == STDIN else source for source in sources], save
