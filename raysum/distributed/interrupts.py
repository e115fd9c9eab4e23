"""Ctrl-C as a request, so that workers can save their state first."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from raysum.progress import say


@contextmanager
def deferred_interrupt(on_interrupt: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C only calls `on_interrupt`; the second acts as usual."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def defer(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        on_interrupt()
        say("Saving a checkpoint and stopping. Ctrl-C again stops at once.")

    usual = signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
