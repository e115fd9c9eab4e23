"""The log that a run leaves in its output folder."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from raysum.logs import listening, log
from raysum.storage.location import Location

LOG_FILE = "log.txt"


@contextmanager
def log_file(folder: Location) -> Iterator[None]:
    """Add the block's log to the file, with the traceback of any error that ends it."""
    file = local = folder / LOG_FILE

    def append(entry: str) -> None:
        # A full disk is reported by whatever needed the room, and the log mustn't hide that error.
        with suppress(OSError), Path(local.path).open("a", encoding="utf-8", errors="backslashreplace") as stream:
            print(entry, file=stream)

    def upload() -> None:
        with suppress(OSError):
            local.copy_to(file)

    with ExitStack() as stack:
        if not file.is_local:
            # Nothing can be added to an object in a store, so the log grows here and is copied at the end.
            local = Location.of(stack.enter_context(tempfile.TemporaryDirectory(prefix="raysum-"))) / LOG_FILE
            local.write_bytes(file.read_bytes() if file.exists() else b"")
            stack.callback(upload)
        stack.enter_context(listening(append))
        log.info("Working in %s.", folder)
        try:
            yield
        except BaseException:
            log.exception("Ended early.")
            raise
