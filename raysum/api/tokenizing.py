"""The step of `train` that turns a corpus into cached examples, on Ray Data."""

from collections.abc import Callable
from functools import partial

import numpy as np
from filelock import FileLock

from raysum.corpus.store import Corpus, Slice
from raysum.distributed.fanout import map_with_setup
from raysum.models.bundle import Bundle
from raysum.progress import progress
from raysum.storage.location import Location
from raysum.storage.node_cache import cache_folder
from raysum.training.examples import INDEX, write_index, write_part


def tokenize(corpus: Corpus, limit: int | None, model: Location, examples: Location) -> None:
    """Fill `examples` from the first `limit` training papers, unless an earlier run has."""
    # Trials that start together would each tokenize the same corpus.
    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / f"{examples.name}.lock"):
        if not (examples / INDEX).exists():
            parts = corpus.slices("train", limit=limit)
            written = []
            with progress("Tokenizing", len(parts)) as update:
                for result in map_with_setup(partial(_tokenizer, model, examples), [*enumerate(parts)]):
                    written.append(result)
                    update(len(written), "")
            write_index(written, examples)


def _tokenizer(model: Location, folder: Location) -> Callable[[tuple[int, Slice]], tuple[np.ndarray, int]]:
    task = Bundle.open(model).task()
    return lambda part: write_part(task, part[1], part[0], folder)
