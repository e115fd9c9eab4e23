"""Reading and summarizing, in this process."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import tee
from typing import Any, Self, TypeVar

from raysum.api.arguments import Name, as_list
from raysum.config.prepare import Columns
from raysum.errors import InputError, UsageError
from raysum.inference import summarizer
from raysum.models.extractor.built_in import BUILT_IN, name_for_workers
from raysum.paper import Budget, Paper, Summary
from raysum.readers import read_all, without_echoes
from raysum.readers.files.sources import STDIN, scan
from raysum.text.baselines import BASELINES, ORACLE
from raysum.tracking.models import is_mlflow_uri, locate_model

DEFAULT_MODEL = BUILT_IN

T = TypeVar("T")
OnError = Callable[[InputError], None]


class Summarizer(summarizer.Summarizer):
    """A trained model or a baseline. Make one with `Summarizer.load`."""

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        device: str = "auto",
        settings: Mapping[str, Any] | None = None,
    ) -> Self:
        """`model` is a model's folder, a storage or MLflow URI, `builtin`, or a baseline's name."""
        return super().load(
            locate_model(str(model)).uri if is_mlflow_uri(model) else model, device=device, settings=settings
        )


def _passing_errors(items: Iterable[T | InputError], on_error: OnError | None) -> Iterator[T]:
    for item in items:
        if not isinstance(item, InputError):
            yield item
        elif on_error is None:
            raise item
        else:
            on_error(item)


def stream_papers(
    inputs: Name | Iterable[Name], on_error: OnError | None, columns: Columns, need_body: bool = False
) -> Iterator[Paper]:
    def usable(source: str, paper: Paper) -> Paper | InputError:
        return paper if paper.sentences or not need_body else summarizer.without_body(source, paper)

    items = (item if isinstance(item, InputError) else usable(*item) for item in read_all(as_list(inputs), columns))
    return _passing_errors(items, on_error)


def read(
    inputs: Name | Iterable[Name],
    *,
    text_column: str | None = None,
    summary_column: str | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    on_error: OnError | None = None,
) -> list[Paper]:
    """The papers in files, folders, globs, archives or URIs. A bad one raises, unless `on_error` takes it."""
    columns = Columns(text=text_column, summary=summary_column, id=id_column, title=title_column)
    return list(stream_papers(inputs, on_error, columns))


def papers_with_summaries(
    inputs: Name | Iterable[Name], loaded: Summarizer, budget: Budget, columns: Columns, on_error: OnError | None
) -> Iterator[tuple[Paper, Summary]]:
    shown, summarized = tee(stream_papers(inputs, on_error, columns, need_body=True))
    return zip(shown, loaded.summarize_all(summarized, words=budget.words, sentences=budget.sentences), strict=True)


def summarize(
    inputs: Name | Iterable[Name],
    *,
    model: Name = DEFAULT_MODEL,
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
        papers = stream_papers(inputs, on_error, columns, need_body=True)
        return loaded.summarize_all(papers, words=words, sentences=sentences)

    sources = list(_passing_errors(scan(as_list(inputs)), on_error))
    if STDIN in sources:
        raise UsageError("Ray's workers can't read standard input (-); save it to a file")

    from raysum.distributed.summarize import summarize_sources
    from raysum.models.bundle import Bundle

    if model == ORACLE or model in BASELINES:
        Summarizer.load(model, device=device, settings=settings)  # For its checks.
    else:
        model = name_for_workers(Bundle.open(locate_model(os.fspath(model)), settings).require_summarizer().location)
    summaries = summarize_sources(sources, str(model), settings or {}, budget, device, columns)
    return _passing_errors(without_echoes(summaries), on_error)
