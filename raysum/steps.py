"""The steps of a Ray Data job: named functions on Arrow tables, which know nothing of Ray."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from raysum.environment import apply_environment
from raysum.errors import RaysumError, UsageError, describe
from raysum.logs import listening, log, relay
from raysum.plugins import describe_fault

Work = Callable[[pa.Table], pa.Table | Iterator[pa.Table]]

_LOG = "log"


@dataclass(frozen=True)
class Step:
    """A function that runs as tasks."""

    name: str
    work: Work
    light: bool = False
    """Whether it mostly waits for storage, and so needs no CPU of its own. Actors may be holding them all."""


@dataclass(frozen=True)
class ModelStep:
    """A function that is costly to set up, and so runs on actors. Each calls `setup` once, which returns it."""

    name: str
    setup: Callable[[], Work]
    batch_size: int | None = None
    """Without one, the function gets whole blocks."""
    gpu: bool = False


class StepFailed(Exception):
    """Takes a one-line error and the worker's log to the driver, where Ray would show only nested tracebacks."""

    def __init__(self, error: RaysumError, entries: list[str]) -> None:
        super().__init__(error, entries)
        self.error, self.entries = error, entries

    def __str__(self) -> str:
        return str(self.error)


class StorageFailed(StepFailed):
    """A failure that may pass, so the task is worth running again."""


class Worker:
    """Runs a step on a worker. Its log travels in a column, since the worker may be on another node than the file."""

    def __init__(self, step: Step | ModelStep) -> None:
        # The setup waits for the first table, because an error in an actor's constructor can't be caught by its type.
        self._work = cache(step.setup) if isinstance(step, ModelStep) else lambda: step.work

    def __call__(self, table: pa.Table) -> Iterator[pa.Table]:
        apply_environment()
        table, entries = _without_log(table)
        with listening(lambda entry: entries.append(storable(entry))):
            try:
                result = self._work()(table)
                for rows in filter(len, [result] if isinstance(result, pa.Table) else result):
                    yield rows.append_column(_LOG, pa.array([entries, *[None] * (len(rows) - 1)], pa.list_(pa.utf8())))
                    entries.clear()
            except Exception as failure:  # A plugin can fail in any way.
                log.exception("A worker failed.")
                raise (StorageFailed if _may_pass(failure) else StepFailed)(_for_user(failure), entries) from None


def _for_user(failure: Exception) -> RaysumError:
    if isinstance(failure, RaysumError):
        return failure
    return RaysumError(describe(failure) if isinstance(failure, OSError) else describe_fault(failure))


def _may_pass(failure: BaseException | None) -> bool:
    if isinstance(failure, RaysumError) and not isinstance(failure, UsageError):
        return _may_pass(failure.__context__)
    # pyarrow reports an object store's faults as plain OSErrors. A missing or forbidden file has a subclass.
    return type(failure) is OSError or isinstance(failure, ConnectionError | TimeoutError)


def _without_log(table: pa.Table) -> tuple[pa.Table, list[str]]:
    if _LOG not in table.column_names:
        return table, []
    return table.drop_columns(_LOG), [entry for entries in table[_LOG].to_pylist() for entry in entries or ()]


def received(table: pa.Table) -> pa.Table:
    """On the driver: the last step's rows, after the workers' log has been added to ours."""
    table, entries = _without_log(table)
    for entry in entries:
        relay(entry)
    return table


def storable(text: str) -> str:
    """A file's name needn't be valid Unicode, but all text in Arrow must be."""
    return text.encode(errors="backslashreplace").decode()
