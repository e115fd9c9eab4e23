"""Ctrl-C and SIGTERM as requests, so that workers can save their state first."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from raysum.progress import say


@contextmanager
def deferred_interrupt(on_interrupt: Callable[[], None]) -> Iterator[None]:
    """A signal only calls `on_interrupt`, and ends the program once the block is over. A second Ctrl-C doesn't wait.

    A second SIGTERM does wait, since a scheduler and the script that it runs may each send one.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def defer(number: int, _: object) -> None:
        if number == signal.SIGINT and received:
            raise KeyboardInterrupt
        if not received:
            on_interrupt()
            with suppress(OSError):  # The same signal may have ended the program that reads our messages.
                say(f"{signal.Signals(number).name}: saving a checkpoint and stopping. Ctrl-C now stops at once.")
        received.append(number)

    usual = {number: signal.signal(number, defer) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler or signal.SIG_DFL)
    if received:
        raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + signal.SIGTERM)


@contextmanager
def shielded_children() -> Iterator[None]:
    """Processes that start in this block never get SIGTERM.

    Slurm and systemd send it to every process of a job. Ray's must go on until the workers have saved their state.
    """
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """For starting Ray, which puts a handler of SIGTERM in place that prints a native stack dump."""
    usual = signal.getsignal(signal.SIGTERM)
    yield
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, usual if callable(usual) else signal.getsignal(signal.SIGTERM))
