"""Ray Data: a dataset of Arrow tables, from memory or from a corpus, through a chain of named steps."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import pyarrow as pa

from raysum.corpus.store import Slice
from raysum.distributed.capacity import room_for, total
from raysum.errors import RaysumError, UsageError
from raysum.logs import log, relay
from raysum.plugins import describe_fault
from raysum.steps import ModelStep, Step, StepFailed, StorageFailed, Worker, received


def _settings(block_bytes: int | None = None, ordered: bool = True) -> AbstractContextManager[None]:
    """A dataset keeps the context that it is made in. This one is a copy, so the user's own datasets don't see it."""
    from ray.data import DataContext

    if not total("CPU"):
        raise UsageError("the Ray cluster has no node with a CPU to work on")
    context = DataContext.get_current().copy()
    context.execution_options.preserve_order = ordered
    context.target_max_block_size = block_bytes
    context.per_stage_map_timing = True
    context.print_on_execution_start = False
    context.raise_original_map_exception = True
    # The second pattern is for Ray's Parquet reader, whose errors about a damaged page are not worth a retry.
    context.retried_map_errors = [StorageFailed.__name__, r"^OSError: (?!.*(checksum|deserialize|ZSTD))"]
    context.max_map_retries = 3
    # The newer reader can't test checksums, and it packs files into blocks without regard to their order.
    context.use_datasource_v2 = False
    return DataContext.current(context)


def _light_tasks(blocks: int) -> int:
    return min(max(total("CPU") // 2, 1), blocks)


def map_tables(
    name: str,
    tables: Sequence[pa.Table],
    *steps: Step | ModelStep,
    block_bytes: int | None = None,
    ordered: bool = True,
) -> Iterator[pa.Table]:
    """Each table starts a task. With `block_bytes`, a step's output goes on in blocks of that size as it is made."""
    import ray

    if tables:
        with _settings(block_bytes, ordered):
            dataset = ray.data.from_blocks(list(tables))
        yield from _run(name, dataset, steps, len(tables))


def map_corpus(name: str, parts: Sequence[Slice], *steps: Step | ModelStep, blocks: int = 0) -> Iterator[pa.Table]:
    """The papers in order, with their file's `path`. A file is one block, unless it takes more to have `blocks`."""
    import pyarrow.dataset
    import ray

    blocks = max(blocks, len(parts))
    try:
        with _settings():
            dataset = ray.data.read_parquet(
                [part.file.resolve()[1] for part in parts],
                filesystem=parts[0].file.resolve()[0],
                # Without these two, Ray would misread a folder with = or ? in its name.
                partitioning=None,
                file_extensions=None,
                include_paths=True,
                fragment_scan_options=pyarrow.dataset.ParquetFragmentScanOptions(page_checksum_verification=True),
                override_num_blocks=blocks,
                num_cpus=0,
                concurrency=_light_tasks(len(parts)),
            )
        yield from _run(name, dataset.limit(sum(map(len, parts))), steps, blocks)
    except RaysumError:
        raise
    except Exception as error:  # Ray wraps its reader's errors in several ways, and none names the damaged file.
        for part in parts:
            part.table()
        raise RaysumError(describe_fault(getattr(error, "cause", error))) from error


def _run(name: str, dataset: Any, steps: Sequence[Step | ModelStep], blocks: int) -> Iterator[pa.Table]:
    # Ray fuses neighbours that need the same resources, so one task takes a block through all of them.
    for step in steps:
        options = _actors(step, blocks) if isinstance(step, ModelStep) else _tasks(step, blocks)
        dataset = dataset.map_batches(**options, batch_format="pyarrow")
    dataset.set_name(name)
    try:
        yield from map(received, dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0))
    except StepFailed as failure:
        for entry in failure.entries:
            relay(entry)
        raise failure.error from None
    log.info("Ray Data's figures for %s:\n%s", name, dataset.stats())


def _tasks(step: Step, blocks: int) -> dict[str, Any]:
    from ray.data import TaskPoolStrategy

    def function(table: pa.Table) -> Iterator[pa.Table]:
        yield from Worker(step)(table)

    function.__name__ = step.name
    pool = TaskPoolStrategy(size=_light_tasks(blocks) if step.light else None)
    return {"fn": function, "batch_size": None, "compute": pool, "num_cpus": 0 if step.light else 1}


def _actors(step: ModelStep, blocks: int) -> dict[str, Any]:
    from ray.data import ActorPoolStrategy

    room = max(room_for({"CPU": 1, **({"GPU": 1} if step.gpu else {})}), 1)
    # Ray refuses `num_gpus` for a step that takes whole blocks, so such a step asks as each actor starts.
    gpu: dict[str, Any] = {"num_gpus": 1} if step.batch_size else {"ray_remote_args_fn": lambda: {"num_gpus": 1}}
    return {
        # Ray names the step and its actors after the class.
        "fn": type(step.name, (Worker,), {}),
        "fn_constructor_args": (step,),
        "batch_size": step.batch_size,
        # The pool can make do with one actor, so the job runs on whatever is free of a shared cluster.
        "compute": ActorPoolStrategy(min_size=1, max_size=room, initial_size=min(blocks, room)),
        # Tasks are never fused into an actor on a GPU, so it leaves the CPUs to them.
        "num_cpus": int(not step.gpu),
        **(gpu if step.gpu else {}),
    }
