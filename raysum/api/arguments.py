"""Arguments that may be one thing or several, and datasets in the place of files."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

Name = str | os.PathLike[str]

_ROWS_AT_ONCE = 128


class Dataset(Protocol):
    """A Ray or Hugging Face dataset. Neither library is imported for this, so the type says little."""

    def map(self, *arguments: Any, **options: Any) -> Any: ...


Input = Name | Dataset | Mapping[str, Dataset]


def as_list(names: Name | Iterable[Name]) -> list[Name]:
    return [names] if isinstance(names, str | os.PathLike) else list(names)


def _is_a(value: object, module: str, *classes: str) -> bool:
    """Whoever has an object of a library has imported that library."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in classes)


def is_dataset(value: object) -> bool:
    return _is_a(value, "ray.data", "Dataset") or _is_a(value, "datasets", "Dataset", "IterableDataset")


def is_dataset_by_split(value: object) -> bool:
    return isinstance(value, Mapping) and bool(value) and all(map(is_dataset, value.values()))


def tables_of(dataset: Any) -> Iterator[Any]:
    """A dataset's rows in their order, a few at a time, as Arrow tables."""
    if not _is_a(dataset, "ray.data", "Dataset"):
        # `ray.data.from_huggingface` would ask the Hub for the dataset's files, even for one that is on this disk.
        yield from dataset.with_format("arrow").iter(_ROWS_AT_ONCE)
        return
    options = dataset.context.execution_options
    as_found, options.preserve_order = options.preserve_order, True
    try:
        yield from dataset.iter_batches(batch_size=_ROWS_AT_ONCE, batch_format="pyarrow")
    finally:
        options.preserve_order = as_found
