"""Reading and summarizing, in this process."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from raysum.api.arguments import Name, as_list
from raysum.errors import InputError
from raysum.paper import Budget, Paper, Summary
from raysum.text.readers import read_all
from raysum.tracking.models import is_mlflow_uri, locate_model
from raysum.use import summarizer

DEFAULT_MODEL = "lexrank"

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
        """`model` is a model's folder, a storage or MLflow URI, or a baseline's name."""
        return super().load(locate_model(str(model)).uri if is_mlflow_uri(model) else model, device=device, settings=settings)


def stream_papers(inputs: Name | Iterable[Name], on_error: OnError | None, need_body: bool = False) -> Iterator[Paper]:
    for item in read_all(as_list(inputs)):
        if not isinstance(item, InputError):
            source, paper = item
            if paper.sentences or not need_body:
                yield paper
                continue
            item = InputError(source, f"{paper.id} has no body to summarize")
        if on_error is None:
            raise item
        on_error(item)


def read(inputs: Name | Iterable[Name], *, on_error: OnError | None = None) -> list[Paper]:
    """The papers in files, folders, globs, archives or URIs. A bad one raises, unless `on_error` takes it."""
    return list(stream_papers(inputs, on_error))


def summarize(
    inputs: Name | Iterable[Name],
    *,
    model: Name = DEFAULT_MODEL,
    words: int | None = None,
    sentences: int | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    on_error: OnError | None = None,
) -> Iterator[Summary]:
    """A summary of each paper in `inputs`, as they are made."""
    Budget(words, sentences)  # Refuse a wrong length before the model is loaded.
    loaded = Summarizer.load(model, device=device, settings=settings)
    return loaded.summarize_all(stream_papers(inputs, on_error, need_body=True), words=words, sentences=sentences)
