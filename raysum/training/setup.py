"""What the driver does before the ranks start."""

import hashlib
from collections.abc import Callable
from functools import partial

from raysum import plugins
from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.logs import gather_libraries
from raysum.models.bundle import Bundle, building, save_bundle
from raysum.models.task import Setup, Task
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.training.run_folder import RunFolder

# Raise this when a task makes other examples from the same settings, so that cached ones aren't used.
_CACHE_VERSION = 2


def initial_task(config: TrainConfig, corpus: Corpus, locate: Callable[[str], Location]) -> Task:
    """Build and store the model that training starts from, unless that has been done."""
    folder = RunFolder(config.output)
    if MODEL.is_at(folder.initial_model):
        return Bundle.open(folder.initial_model).task()

    with building():
        import torch

        kind = plugins.load(plugins.TASKS, config.model.task)
        gather_libraries()
        torch.default_generator.manual_seed(config.seed)
        papers = partial(corpus.papers, "train", config.train_papers)
        task, model = kind.create(config.model, Setup(papers, lambda name: Bundle.open(locate(name)).load()))
    save_bundle(task, model, folder.initial_model, {})
    return task


def examples_folder(config: TrainConfig, corpus: Corpus, task: Task) -> Location:
    origin = f"{_CACHE_VERSION} {corpus.fingerprint} {config.train_papers} {task.examples_key()}"
    key = hashlib.sha256(origin.encode()).hexdigest()[:16]
    cache = Location.of(config.cache) if config.cache else RunFolder(config.output).scratch
    return cache / f"examples-{key}"
