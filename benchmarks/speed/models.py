"""The shipped configs' models as training would start them, on a small part of the corpus."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from benchmarks.speed.common import Bench
from raysum.api.configs import load_training_config
from raysum.config.extractor import ExtractorConfig
from raysum.config.susie import SusieConfig
from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.models.bundle import Bundle
from raysum.models.extractor.task import ExtractTask
from raysum.models.susie.task import SusieTask
from raysum.models.susie.vocabulary import WordCodec
from raysum.models.task import Setup, Task
from raysum.storage.location import Location
from raysum.training.examples import Examples, write_index, write_part
from raysum.training.run_folder import RunFolder
from raysum.training.setup import initial_task

CONFIGS = Path(__file__).parents[2] / "configs"
_PAPERS = 100


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def extractor_config(bench: Bench, output: Path, overrides: dict[str, Any]) -> TrainConfig:
    workers = 2 if bench.device == "cpu" else min(2, torch.cuda.device_count())
    place = {"corpus": bench.corpus.location.uri, "output": str(output), "device": bench.device, "workers": workers}
    values = place | {"train_papers": 4 if bench.quick else _PAPERS} | overrides
    return load_training_config(CONFIGS / "extractor" / "cpu.yaml", values)


@dataclass(frozen=True)
class Start:
    """A run's initial model and its examples, on disk for other processes to open."""

    config: TrainConfig
    examples: Path

    @classmethod
    def write(cls, config: TrainConfig) -> "Start":
        corpus, folder = Corpus.open(config.corpus), Location.of(config.output) / "examples"
        task, parts = initial_task(config, corpus, Location.of), corpus.slices("train", limit=config.train_papers)
        write_index([write_part(task, part, number, folder) for number, part in enumerate(parts)], folder)
        return cls(config, Path(folder.path))

    def open(self) -> tuple[Task, nn.Module, Examples]:
        task, model = Bundle.open(RunFolder(Location.of(self.config.output)).initial_model).load()
        return task, model.train(), Examples(self.examples)


def untrained_extractor(config: ExtractorConfig, corpus: Corpus) -> tuple[ExtractTask, nn.Module]:
    torch.manual_seed(0)
    return ExtractTask.create(config, Setup(partial(corpus.papers, "train", _PAPERS), _no_model))


def susie_config(name: str, quick: bool, overrides: dict[str, Any] | None = None) -> TrainConfig:
    small = {"model.source_length": 20, "model.target_length": 5, "truncation": {}} if quick else {}
    return load_training_config(CONFIGS / "susie" / f"{name}.yaml", (overrides or {}) | small)


def untrained_susie(config: TrainConfig, corpus: Corpus) -> tuple[SusieTask, nn.Module]:
    settings = config.model
    assert isinstance(settings, SusieConfig)
    torch.manual_seed(0)
    task, model = SusieTask.create(settings, Setup(partial(corpus.papers, "train", _PAPERS), _no_model))
    if isinstance(task.codec, WordCodec):
        # So few papers have fewer words than the config asks for, and the cost depends on their number.
        unused = [f"<{number}>" for number in range(len(task.codec.words), settings.vocabulary)]
        task = SusieTask(settings, WordCodec(task.codec.words + unused), None)
        model = task.empty_model()
    return task, model


def _no_model(name: str) -> tuple[Task, nn.Module]:
    raise ValueError(f"a benchmark's config can't continue from {name}")
