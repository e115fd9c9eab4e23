"""One writer per output folder."""

import fcntl
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from raysum.errors import RaysumError, UsageError
from raysum.storage.location import Location

LEASE_FILE = ".lease"
_RENEW_SECONDS = 3.0
_STALE_SECONDS = 15.0


def lease(folder: Location) -> AbstractContextManager[None]:
    """Hold `folder`, or refuse if a living process does. A killed one's lease lapses by itself."""
    folder.require_lasting()
    if folder.exists() and not folder.is_folder():
        raise UsageError(f"{folder} is a file, and the output must be a folder")
    return _lock(Path(folder.path)) if folder.is_local else _heartbeat(folder)


def _taken(folder: object) -> RaysumError:
    return RaysumError(f"{folder} is in use by another raysum process; wait for it, or choose another folder")


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / LEASE_FILE
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _taken(folder) from None
        if not path.exists():  # Its holder removed it between our opening and locking it.
            raise _taken(folder)
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
                if created:
                    folder.rmdir()  # This succeeds only if nothing was written to the folder.


@contextmanager
def _heartbeat(folder: Location) -> Iterator[None]:
    """Object stores have no locks: the holder keeps rewriting a file, and a newcomer watches whether it changes."""
    file = folder / LEASE_FILE
    holder = uuid.uuid4().hex.encode()

    def content() -> bytes | None:
        try:
            return file.read_bytes()
        except FileNotFoundError:
            return None

    found = content()
    deadline = time.monotonic() + _STALE_SECONDS
    while found is not None and time.monotonic() < deadline:
        time.sleep(1)
        latest = content()
        if latest not in (found, None):
            raise _taken(folder)
        found = latest
    file.write_bytes(holder)
    # If two processes start together, the later write stands, so each waits and reads it back.
    time.sleep(1)
    if content() != holder:
        raise _taken(folder)

    released = threading.Event()

    def renew() -> None:
        while not released.wait(_RENEW_SECONDS):
            with suppress(OSError):
                file.write_bytes(holder + f" {time.time()}".encode())

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        with suppress(OSError):
            file.remove()
