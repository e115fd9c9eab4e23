"""`read`: the papers in the user's inputs."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from raysum.api.arguments import Name, as_list
from raysum.config.prepare import Columns
from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers import Found, read_all

T = TypeVar("T")
OnError = Callable[[InputError], None]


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
    return [paper for _, paper in passing_errors(read_all(as_list(inputs), columns), on_error)]


def passing_errors(items: Iterable[T | InputError], on_error: OnError | None) -> Iterator[T]:
    for item in items:
        if not isinstance(item, InputError):
            yield item
        elif on_error is None:
            raise item
        else:
            on_error(item)


def with_bodies(found: Iterable[Found]) -> Iterator[Paper | InputError]:
    """The papers that can be summarized, and an error in place of each other one."""
    for item in found:
        if isinstance(item, InputError):
            yield item
        else:
            source, paper = item
            yield paper if paper.sentences else InputError(source, f"{paper.id} has no body to summarize")
