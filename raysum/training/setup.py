"""What the driver does before the ranks start."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import torch
from torch import nn

from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus, Slice
from raysum.errors import UsageError
from raysum.models.bundle import Bundle, save_bundle
from raysum.models.registry import task_class
from raysum.models.task import Setup, Task
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.training.examples import write_index
from raysum.training.run_folder import RunFolder

# Raise this when a task's examples change for the same settings.
_CACHE_VERSION = 2


def initial_task(config: TrainConfig, corpus: Corpus, locate: Callable[[str], Location]) -> Task:
    """Build and store the model that training starts from, unless that has been done."""
    folder = RunFolder(Location.of(config.output))
    if MODEL.is_at(folder.initial_model):
        return Bundle.open(folder.initial_model).task()

    def open_model(name: str) -> tuple[Task, nn.Module]:
        bundle = Bundle.open(locate(name))
        task = bundle.task()
        return task, bundle.model(task)

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        task, model = task_class(config.model).create(
            config.model, Setup(partial(corpus.papers, "train", config.train_papers), open_model)
        )
    save_bundle(task, model, folder.initial_model, {})
    return task


def examples_folder(config: TrainConfig, corpus: Corpus, task: Task) -> Location:
    origin = f"{_CACHE_VERSION} {corpus.fingerprint} {config.train_papers} {task.examples_key()}"
    key = hashlib.sha256(origin.encode()).hexdigest()[:16]
    cache = Location.of(config.cache) if config.cache else RunFolder(Location.of(config.output)).scratch
    return cache / f"examples-{key}"


def finish_examples(results: Iterable[tuple[np.ndarray, int]], parts: Sequence[Slice], folder: Location) -> None:
    """`results` are those of `write_part` for each of `parts`."""
    sizes: Sequence[np.ndarray]
    sizes, unused = zip(*results, strict=True)
    if sum(unused) == sum(map(len, parts)):
        raise UsageError("no training paper gives an example with this model's settings")
    write_index(sizes, sum(unused), folder)
