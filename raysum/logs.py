"""Our own log and the libraries' messages, gathered for `--verbose` and for a run's log file."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from traceback import format_exception

from raysum.errors import redact

log = logging.getLogger("raysum")
log.addHandler(logging.NullHandler())

_LEVELS = {
    "raysum": logging.DEBUG,
    **dict.fromkeys(("ray", "ray.data", "ray.train", "ray.tune", "mlflow", "DeepSpeed"), logging.INFO),
    # At INFO, transformers prints every config that it loads, and Optuna every study that it makes.
    **dict.fromkeys(("transformers", "huggingface_hub", "optuna", "py.warnings"), logging.WARNING),
}
_FORMATTER = logging.Formatter("%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s")

_listeners: list[Callable[[str], object]] = []
_as_found: dict[str, tuple[list[logging.Handler], int, bool]] = {}


def whole_traceback(error: BaseException | None) -> str:
    """With the library's error behind each of ours, which `raise ... from None` hides."""
    hidden = whole_traceback(error.__context__) if error and error.__suppress_context__ and not error.__cause__ else ""
    return hidden + "".join(format_exception(error)) if error else ""


def relay(entry: str) -> None:
    """Pass on an entry of the log, which may have come from a worker on another node."""
    for listener in _listeners:
        listener(entry)


class _Relay(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        record = copy(record)
        if record.exc_info:
            record.exc_text = whole_traceback(record.exc_info[1])
        relay(redact(_FORMATTER.format(record)).rstrip())


_RELAY = _Relay()


def gather_libraries() -> None:
    """Turn the loggers from the terminal to the listeners. Importing a library resets its own, so call this after."""
    for name, level in _LEVELS.items() if _listeners else ():
        logger = logging.getLogger(name)
        if name not in _as_found or any(map(_prints, logger.handlers)):
            _as_found[name] = [h for h in logger.handlers if h is not _RELAY], logger.level, logger.propagate
        logger.handlers = [_RELAY, *(handler for handler in _as_found[name][0] if not _prints(handler))]
        logger.propagate = False
        logger.setLevel(level)


def _prints(handler: logging.Handler) -> bool:
    return isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler)


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    """Give `listener` every entry of the log during the block. Afterwards the loggers are as they were."""
    _listeners.append(listener)
    gather_libraries()
    try:
        yield
    finally:
        gather_libraries()
        _listeners.remove(listener)
        while _as_found and not _listeners:
            name, (handlers, level, propagate) = _as_found.popitem()
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)
