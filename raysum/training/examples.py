"""Tokenized examples, cached as Arrow files that workers map into memory."""

import io
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from raysum.errors import UsageError
from raysum.models.task import Example, Task
from raysum.paper import Paper
from raysum.storage.location import Location

# This file is written last, so a cache that has it is complete.
INDEX = "index.npz"


def _part_name(number: int) -> str:
    return f"{number:06d}.arrow"


def write_part(task: Task, papers: Iterable[Paper], number: int, folder: Location) -> pa.Table:
    """Returns a row for each paper, with the `sizes` of its examples."""
    by_paper = [task.examples(paper) for paper in papers]
    examples = [example for found in by_paper for example in found]
    if examples:
        columns = {
            name: pa.array([example[name] for example in examples], pa.list_(pa.from_numpy_dtype(values.dtype)))
            for name, values in examples[0].items()
        }
        batch = pa.record_batch(columns)
        with (folder / _part_name(number)).writer() as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write_batch(batch)
    sizes = [[task.example_size(example) for example in found] for found in by_paper]
    return pa.table({"sizes": pa.array(sizes, pa.list_(pa.int32()))})


def write_index(written: Sequence[pa.Table], folder: Location) -> None:
    """`written` has what `write_part` returned for each part."""
    sizes_by_part = [part["sizes"].combine_chunks().flatten().to_numpy() for part in written]
    unused_papers = sum(part["sizes"].to_pylist().count([]) for part in written)
    if not any(map(len, sizes_by_part)):
        raise UsageError("no training paper gives an example with this model's settings")
    data = io.BytesIO()
    ends = np.cumsum([len(sizes) for sizes in sizes_by_part])
    np.savez(data, sizes=np.concatenate(sizes_by_part), ends=ends, unused_papers=unused_papers)
    (folder / INDEX).write_bytes(data.getvalue())


class Examples:
    def __init__(self, folder: Path) -> None:
        with np.load(folder / INDEX) as index:
            self.sizes: np.ndarray = index["sizes"]
            self._ends = index["ends"]
            self.unused_papers = int(index["unused_papers"])
        self._folder = folder
        # Only some parts stay mapped, because each holds a file descriptor and a large corpus has thousands.
        self._part = lru_cache(maxsize=256)(self._map)

    def _map(self, number: int) -> pa.RecordBatch:
        return pa.ipc.open_file(pa.memory_map(str(self._folder / _part_name(number)))).get_batch(0)

    def __getitem__(self, index: int) -> Example:
        number = int(np.searchsorted(self._ends, index, side="right"))
        part = self._part(number)
        row = int(index - self._ends[number] + len(part))
        return {name: part[name][row].values.to_numpy(zero_copy_only=False) for name in part.schema.names}
