"""A trained extractor that chooses what SUSIE reads. It is saved with the model, which then needs nothing else."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from raysum.config.extractor import ExtractorConfig
from raysum.errors import UsageError
from raysum.models.bundle import load_weights, save_weights
from raysum.models.extractor.task import ExtractTask
from raysum.models.task import Setup
from raysum.paper import Paper

_FOLDER = "extractor"
_CONFIG = "extractor.json"


class Ranker:
    def __init__(self, task: ExtractTask, model: nn.Module) -> None:
        self._task, self._model = task, model.eval()

    @classmethod
    def open(cls, name: str, setup: Setup) -> Self:
        task, model = setup.open_model(name)
        if not isinstance(task, ExtractTask):
            raise UsageError(f"model.extractor: {name} isn't an extractor; its task is {task.config.task!r}")
        return cls(task, model)

    @classmethod
    def load(cls, folder: Path) -> Self:
        folder /= _FOLDER
        task = ExtractTask.load(ExtractorConfig.model_validate_json((folder / _CONFIG).read_bytes()), folder)
        return cls(task, load_weights(task.empty_model(), folder))

    def save(self, folder: Path) -> None:
        folder /= _FOLDER
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _CONFIG).write_text(self._task.config.model_dump_json(), encoding="utf-8")
        self._task.save(folder)
        save_weights(self._model, folder)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"{self._task.config.model_dump_json()}{self._task.examples_key()}".encode())
        for _, weight in sorted(self._model.state_dict().items()):
            digest.update(weight.float().cpu().numpy().tobytes())
        return digest.hexdigest()

    def score(self, papers: Sequence[Paper], device: torch.device | str) -> list[np.ndarray]:
        return self._task.score(self._model.to(device), [paper.without_abstract() for paper in papers])
