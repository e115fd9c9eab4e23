"""The step of `train` that turns a corpus into cached examples, on Ray Data."""

from collections.abc import Mapping
from functools import partial

import pyarrow as pa
from filelock import FileLock

from raysum.corpus.schema import papers_of
from raysum.corpus.store import Corpus
from raysum.distributed.datasets import map_corpus
from raysum.models.bundle import Bundle
from raysum.progress import progress
from raysum.steps import ModelStep, Work
from raysum.storage.location import Location
from raysum.storage.node_cache import cache_folder
from raysum.training.examples import INDEX, write_index, write_part


def tokenize(corpus: Corpus, limit: int | None, model: Location, examples: Location, gpu: bool = False) -> None:
    """Fill `examples` from the first `limit` training papers, unless an earlier run has."""
    # Trials that start together would each tokenize the same corpus.
    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / f"{examples.name}.lock"):
        if not (examples / INDEX).exists():
            parts = corpus.slices("train", limit=limit)
            numbers = {part.file.name: number for number, part in enumerate(parts)}
            step = ModelStep("tokenize", partial(_tokenizer, model, numbers, examples, gpu), gpu=gpu)
            written = []
            with progress("Tokenizing", len(parts)) as update:
                for sizes in map_corpus("tokenize", parts, step):
                    written.append(sizes)
                    update(len(written), "")
            write_index(written, examples)


def _tokenizer(model: Location, numbers: Mapping[str, int], folder: Location, gpu: bool) -> Work:
    task = Bundle.open(model).task()
    if gpu:
        task.examples_device = "cuda"

    def tokenize_file(papers: pa.Table) -> pa.Table:
        number = numbers[papers["path"][0].as_py().rpartition("/")[2]]
        return write_part(task, papers_of(papers), number, folder)

    return tokenize_file
