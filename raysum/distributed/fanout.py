"""Running plain Python functions over items with Ray Data, so that no other layer knows about it."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from raysum.distributed.capacity import room_for
from raysum.environment import apply_environment
from raysum.errors import RaysumError, UsageError, describe
from raysum.logs import listening, log, relay
from raysum.plugins import describe_fault

T = TypeVar("T")
Expand = Callable[[Any], Iterable[Any]]
"""A cheap step that turns one item into many, such as an archive into chunks, for all the workers to share."""
Rows = dict[str, np.ndarray]


def _rows(value: object) -> Rows:
    return {"item": np.array([pickle.dumps(value)], dtype=object)}


def _guarded(work: Callable[[Any], Iterable[Any]], rows: Rows) -> Iterator[Rows]:
    """Log entries and the user's errors travel to the driver as values. Ray would wrap an error in tracebacks."""
    apply_environment()
    for item in map(pickle.loads, rows["item"]):
        entries: list[str] = []
        error = None
        with listening(entries.append):
            try:
                yield from map(_rows, [item] if isinstance(item, _Report) else work(item))
            except (RaysumError, OSError) as failure:
                log.exception("A worker failed.")
                error = failure if isinstance(failure, RaysumError) else RaysumError(describe(failure))
            except Exception as failure:  # A plugin can fail in any way.
                log.exception("A worker failed.")
                error = RaysumError(describe_fault(failure))
        if entries:
            yield _rows(_Report(entries, error))


class _Report(NamedTuple):
    entries: list[str]
    error: RaysumError | None


class _Stateful:
    def __init__(self, setup: Callable[[], Callable[[Any], Any]]) -> None:
        # The setup waits for the first item, because only then can its error travel back as a value.
        self._setup = cache(setup)

    def __call__(self, rows: Rows) -> Iterator[Rows]:
        yield from _guarded(lambda item: [self._setup()(item)], rows)


def _dataset(items: Sequence[Any], expand: Expand | None, ordered: bool = True) -> Any:
    import ray

    cpus = room_for({"CPU": 1})
    if not cpus:
        raise UsageError("the Ray cluster has no node with a CPU to work on")
    dataset = ray.data.from_items([{"item": pickle.dumps(item)} for item in items], override_num_blocks=len(items))
    context = dataset.context
    context.execution_options.preserve_order = ordered
    context.print_on_execution_start = False
    # Pass each result on as soon as it exists; by default a worker would collect 128 MB of them first.
    context.target_max_block_size = 1 << 16
    if expand is None:
        return dataset
    # Asking for no CPU keeps Ray from fusing this with the next step, which would leave one archive to one worker.
    readers = ray.data.TaskPoolStrategy(size=max(cpus // 2, 1))
    return dataset.map_batches(partial(_guarded, expand), batch_size=None, num_cpus=0, compute=readers)


def _results(dataset: Any) -> Iterator[Any]:
    for rows in dataset.iter_batches(batch_size=None, prefetch_batches=0):
        for result in map(pickle.loads, rows["item"]):
            if not isinstance(result, _Report):
                yield result
                continue
            for entry in result.entries:
                relay(entry)
            if result.error:
                raise result.error


def map_items(
    work: Callable[[Any], T], items: Sequence[Any], expand: Expand | None = None, ordered: bool = True
) -> Iterator[T]:
    if items:
        step = partial(_guarded, lambda item: [work(item)])
        yield from _results(_dataset(items, expand, ordered).map_batches(step, batch_size=None, num_cpus=1))


def map_with_setup(
    setup: Callable[[], Callable[[Any], T]], items: Sequence[Any], gpu: bool = False, expand: Expand | None = None
) -> Iterator[T]:
    """Like `map_items`, for work that is costly to set up, such as a model: `setup` runs once per worker."""
    import ray

    if not items:
        return
    room = room_for({"CPU": 1, **({"GPU": 1} if gpu else {})})
    # The pool can make do with one worker, so the job runs on whatever is free of a shared cluster.
    pool = ray.data.ActorPoolStrategy(min_size=1, max_size=max(room, 1), initial_size=max(min(len(items), room), 1))
    yield from _results(
        _dataset(items, expand).map_batches(
            _Stateful, fn_constructor_args=(setup,), batch_size=None, num_cpus=1, num_gpus=int(gpu), compute=pool
        )
    )
