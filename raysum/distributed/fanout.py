"""Running plain Python functions over items with Ray Data, so that no other layer knows about it."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import ray

from raysum.distributed.capacity import room_for
from raysum.errors import RaysumError, UsageError, describe_os_error

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
Rows = dict[str, np.ndarray]


def _rows(value: object) -> Rows:
    return {"item": np.array([pickle.dumps(value)], dtype=object)}


def _guarded(work: Callable[[Any], Iterable[Any]], rows: Rows) -> Iterator[Rows]:
    """An error that is meant for the user travels as a value: Ray would wrap it in tracebacks and log them."""
    for item in map(pickle.loads, rows["item"]):
        try:
            for result in [item] if isinstance(item, _Failure) else work(item):
                yield _rows(result)
        except RaysumError as error:
            yield _rows(_Failure(error))
        except OSError as error:
            yield _rows(_Failure(RaysumError(describe_os_error(error))))


class _Failure:
    def __init__(self, error: RaysumError) -> None:
        self.error = error


def _one(work: Callable[[A], B], item: A) -> list[B]:
    return [work(item)]


class _Stateful:
    def __init__(self, setup: Callable[[], Callable[[Any], Any]]) -> None:
        # Set up at the first item, where an error can be reported.
        self._setup = cache(setup)

    def __call__(self, rows: Rows) -> Iterator[Rows]:
        yield from _guarded(lambda item: [self._setup()(item)], rows)


def _dataset(items: Sequence[Any], ordered: bool) -> Any:
    if not room_for({"CPU": 1}):
        raise UsageError("the Ray cluster has no node with a CPU to work on")
    dataset = ray.data.from_items([{"item": pickle.dumps(item)} for item in items], override_num_blocks=len(items))
    context = dataset.context
    context.execution_options.preserve_order = ordered
    context.print_on_execution_start = False
    # Pass each result on as soon as it exists; by default a worker would collect 128 MB of them first.
    context.target_max_block_size = 1 << 20
    return dataset


def _results(dataset: Any) -> Iterator[Any]:
    for rows in dataset.iter_batches(batch_size=None, prefetch_batches=0):
        for result in map(pickle.loads, rows["item"]):
            if isinstance(result, _Failure):
                raise result.error
            yield result


def map_items(work: Callable[[A], B], items: Sequence[A]) -> Iterator[B]:
    """Results in the items' order."""
    if items:
        yield from _results(_dataset(items, True).map_batches(partial(_guarded, partial(_one, work)), batch_size=None))


def map_with_setup(setup: Callable[[], Callable[[A], B]], items: Sequence[A], gpu: bool = False) -> Iterator[B]:
    """Like `map_items`, for work that is costly to set up, such as a model: `setup` runs once per worker."""
    if not items:
        return
    workers = min(len(items), room_for({"CPU": 1, **({"GPU": 1} if gpu else {})}))
    yield from _results(
        _dataset(items, True).map_batches(
            _Stateful,
            fn_constructor_args=(setup,),
            batch_size=None,
            num_cpus=1,
            num_gpus=int(gpu),
            # Starting from one, so that it runs on whatever is free of a shared cluster.
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
        )
    )


def expand_and_map(expand: Callable[[A], Iterable[B]], work: Callable[[B], C], items: Sequence[A]) -> Iterator[C]:
    """Cheaply `expand` each item into many, which all workers then share. Results come in any order."""
    # Asking for no CPU keeps Ray from fusing the two steps, which would leave one archive to one worker.
    readers = ray.data.TaskPoolStrategy(size=max(room_for({"CPU": 1}) // 2, 1))
    pieces = _dataset(items, False).map_batches(partial(_guarded, expand), batch_size=None, num_cpus=0, compute=readers)
    yield from _results(pieces.map_batches(partial(_guarded, partial(_one, work)), batch_size=None, num_cpus=1))
