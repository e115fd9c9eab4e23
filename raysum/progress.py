"""Messages and progress bars, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from raysum.errors import redact
from raysum.logs import log

if TYPE_CHECKING:
    from rich.progress import Progress

SAID = f"{log.name}.said"
"""The logger of the messages that the user has already seen on the terminal."""

_SECONDS_BETWEEN_LINES = 30

Update = Callable[[int, str], None]
"""Takes how much is done, and a remark to show beside it."""


def printable(text: str) -> str:
    """File names and papers may hold control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() or c in "\n\t" or (c.isspace() and c > "\x9f") else "\ufffd" for c in text)


def say(message: str) -> None:
    print(printable(redact(message)), file=sys.stderr, flush=True)
    logging.getLogger(SAID).info("%s", message)


def show(result: str) -> None:
    """Like `say`, on standard output."""
    print(printable(redact(result)), flush=True)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Update]:
    """A bar on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _lines(label, total)
        return
    with _bar(total) as bar:
        task = bar.add_task(label, total=total, remark="")
        yield lambda done, remark: bar.update(task, completed=done, remark=remark)


def _lines(label: str, total: int | None) -> Update:
    say(f"{label}...")
    last = time.monotonic()

    def update(done: int, remark: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"{label}: {done}{f'/{total}' if total else ''} {remark}".rstrip())

    return update


def _bar(total: int | None) -> "Progress":
    from rich import progress as columns
    from rich.console import Console

    counted = (columns.MofNCompleteColumn(), columns.TimeRemainingColumn(elapsed_when_finished=True))
    return columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(),
        *(counted if total else (columns.TimeElapsedColumn(), columns.TextColumn("{task.completed}"))),
        columns.TextColumn("{task.fields[remark]}", markup=False),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
    )
