"""`summarize`: in this process, or for a large collection on Ray Data."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Self

import pyarrow as pa

from raysum import plugins
from raysum.api.arguments import Name, as_list
from raysum.api.read import OnError, passing_errors, with_bodies
from raysum.config.prepare import Columns
from raysum.distributed.capacity import require_plugins, require_shared, uses_gpu
from raysum.distributed.datasets import map_tables
from raysum.distributed.session import ray_session
from raysum.errors import InputError, UsageError
from raysum.inference import summarizer
from raysum.inference.rows import as_column, summary_of
from raysum.inference.summarizer import BUILT_IN, PAPERS_AT_ONCE
from raysum.paper import Budget, Summary
from raysum.readers import read_all, read_documents, without_echoes
from raysum.readers.files.batches import documents_of, group_sources, read_chunks, source_table
from raysum.readers.files.sources import STDIN, scan
from raysum.readers.registry import ColumnError
from raysum.steps import ModelStep, Step, Work, storable
from raysum.text.baselines import BASELINES, ORACLE
from raysum.tracking.models import is_mlflow_uri, locate_model, name_for_workers

# Small blocks let the workers share even one small file. Ray joins them again to fill a batch.
_BLOCK_BYTES = 256 << 10
_ERROR = pa.struct({"source": pa.string(), "cause": pa.string(), "lacks_column": pa.bool_()})


class Summarizer(summarizer.Summarizer):
    """A trained model or a baseline. Make one with `Summarizer.load`."""

    @classmethod
    def load(cls, model: Name = BUILT_IN, *, device: str = "auto", settings: Mapping[str, Any] | None = None) -> Self:
        """`model` is a model's folder, a storage or MLflow URI, `builtin`, or a baseline's name."""
        model = locate_model(str(model)).uri if is_mlflow_uri(model) else model
        return super().load(model, device=device, settings=settings)


def summarize(
    inputs: Name | Iterable[Name],
    *,
    model: Name = BUILT_IN,
    words: int | None = None,
    sentences: int | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    ray: bool = False,
    text_column: str | None = None,
    summary_column: str | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    on_error: OnError | None = None,
) -> Iterator[Summary]:
    """A summary of each paper in `inputs`, as they are made: in this process, or with `ray` on Ray Data."""
    budget = Budget(words, sentences)
    columns = Columns(text=text_column, summary=summary_column, id=id_column, title=title_column)
    if not ray:
        loaded = Summarizer.load(model, device=device, settings=settings)
        papers = passing_errors(with_bodies(read_all(as_list(inputs), columns)), on_error)
        return loaded.summarize_all(papers, words=words, sentences=sentences)

    sources = list(passing_errors(scan(as_list(inputs)), on_error))
    if STDIN in sources:
        raise UsageError("Ray's workers can't read standard input (-); save it to a file")
    if model == ORACLE or model in BASELINES:
        # Loading a baseline costs nothing, and refuses wrong arguments before Ray starts.
        Summarizer.load(model, device=device, settings=settings)
    name, shared = name_for_workers(os.fspath(model), settings)
    groups = group_sources(sources)

    def on_ray() -> Iterator[Summary | InputError]:
        with ray_session():
            require_plugins(plugins.READERS)
            require_shared([*(group[0].location for group in groups[:100]), *shared])
            gpu = name not in BASELINES and uses_gpu(device)
            setup = partial(_worker, name, settings, budget, gpu, columns)
            steps = Step("read", read_chunks, light=True), ModelStep("summarize", setup, PAPERS_AT_ONCE, gpu)
            tables = [source_table(number, group) for number, group in enumerate(groups) if group]
            for table in map_tables("summarize", tables, *steps, block_bytes=_BLOCK_BYTES):
                for row in table.to_pylist():
                    if error := row["error"]:
                        yield (ColumnError if error["lacks_column"] else InputError)(error["source"], error["cause"])
                    else:
                        yield summary_of(row["summary"])

    return passing_errors(without_echoes(on_ray()), on_error)


def _worker(model: str, settings: Mapping[str, Any] | None, budget: Budget, gpu: bool, columns: Columns) -> Work:
    loaded = Summarizer.load(model, device="gpu" if gpu else "cpu", settings=settings)

    def work(documents: pa.Table) -> pa.Table:
        """A row for each error, and then one for each summary."""
        errors: list[InputError] = []
        papers = list(passing_errors(with_bodies(read_documents(documents_of(documents), columns)), errors.append))
        summaries = loaded.summarize_all(papers, words=budget.words, sentences=budget.sentences)
        faults = [(storable(error.source), storable(error.cause), isinstance(error, ColumnError)) for error in errors]
        error_column = pa.array([*faults, *[None] * len(papers)], _ERROR)
        return pa.table({"error": error_column, "summary": as_column([*[None] * len(errors), *summaries])})

    return work
