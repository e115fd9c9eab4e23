"""A model bundle: weights, tokenizer and settings in one folder that loads with no pickle, Ray or network.

torch takes seconds to import, so it is imported only once a bundle's description has been checked.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raysum import plugins
from raysum.config.base import Settings
from raysum.config.loading import validate, with_overrides
from raysum.config.model import ModelConfig
from raysum.config.training import ModelBlock
from raysum.environment import library_settings
from raysum.errors import RaysumError, UsageError, first_line
from raysum.logs import gather_libraries
from raysum.models.task import Task
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder

if TYPE_CHECKING:
    from torch import nn

_WEIGHTS = "weights.safetensors"


class _Description(Settings):
    model: ModelBlock
    training: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)


@contextmanager
def building() -> Iterator[None]:
    """Build models in float32 inside this block.

    raysum may run inside a user's own program, so torch's random state and default dtype are restored afterwards.
    """
    with library_settings():
        import torch

        usual = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            with torch.random.fork_rng(devices=[]):
                yield
        finally:
            torch.set_default_dtype(usual)
            gather_libraries()


@dataclass(frozen=True)
class Bundle:
    location: Location
    config: ModelConfig

    @classmethod
    def open(cls, location: Location, settings: Mapping[str, Any] | None = None) -> Bundle:
        if not MODEL.is_at(location) and MODEL.is_at(location / "model"):
            location = location / "model"
        content = MODEL.read(location)
        allowed = validate(_Description, content, str(location)).model.use_keys
        for key in settings or {}:
            if key.split(".")[0] not in allowed:
                raise UsageError(f"{key} can't be set for this model; these can: {', '.join(allowed) or 'none'}")
        content = with_overrides(content, {f"model.{key}": value for key, value in (settings or {}).items()})
        return cls(location, validate(_Description, content, str(location)).model)

    def require_summarizer(self) -> Bundle:
        if not self.config.summarizes:
            raise UsageError(f"{self.location} writes no summaries: its task is {self.config.task!r}")
        return self

    def task(self) -> Task:
        with self._loading():
            return plugins.load(plugins.TASKS, self.config.task).load(self.config, local_folder(self.location))

    def load(self) -> tuple[Task, nn.Module]:
        task = self.task()
        with self._loading():
            return task, load_weights(task.empty_model(), local_folder(self.location))

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with building():
                yield
        except Exception as error:  # Each tokenizer and file format fails in its own way.
            raise RaysumError(f"{self.location}: the model can't be loaded ({first_line(error)})") from None


def load_weights(model: nn.Module, folder: Path) -> nn.Module:
    from safetensors.torch import load_model

    load_model(model, folder / _WEIGHTS)
    return model.eval()


def save_weights(model: nn.Module, folder: Path) -> None:
    from raysum.models.tensor_file import serialized

    # Layers may share a parameter, as T5's do. It is stored once, and loading gives it to all of them.
    first_names = {id(tensor): (name, tensor) for name, tensor in reversed(model.state_dict(keep_vars=True).items())}
    with (folder / _WEIGHTS).open("wb") as file:
        file.writelines(serialized(dict(first_names.values())))


def save_bundle(task: Task, model: nn.Module, target: Location, training: dict[str, Any]) -> None:
    """Write a bundle to `target`, which may hold an earlier bundle of the same run.

    Someone who loads it meanwhile still gets a usable model, because each file is replaced in one step, and the weights
    are the only part of the model that changes during a run.
    """
    with tempfile.TemporaryDirectory(prefix="raysum-") as scratch:
        try:
            task.save(Path(scratch))
            save_weights(model, Path(scratch))
        except Exception as error:  # tokenizers doesn't report a full disk as an OSError.
            raise RaysumError(f"the model can't be written to {scratch} ({first_line(error)})") from None
        MODEL.write(Location.of(scratch), {"model": task.config.model_dump(mode="json"), "training": training})
        Location.of(scratch).copy_folder_to(target, last=MODEL.file)
