"""A model bundle: weights, tokenizer and settings in one folder that loads with no pickle, Ray or network."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raysum.config.base import Settings
from raysum.config.loading import validate, with_overrides
from raysum.config.training import ModelConfig
from raysum.errors import RaysumError, UsageError, first_line
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder

if TYPE_CHECKING:
    from torch import nn

    from raysum.models.task import Task

# What can change without training again.
_USE_KEYS = (
    *("decoding", "source_length"),
    *("selection", "readable", "block_trigrams", "min_sentence_words", "max_sentence_words"),
)


class _Description(Settings):
    model: ModelConfig
    training: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)


@dataclass(frozen=True)
class Bundle:
    location: Location
    config: ModelConfig
    training: dict[str, Any]
    """Where the weights came from: step, validation scores, corpus fingerprint."""

    @classmethod
    def open(cls, location: Location, settings: Mapping[str, Any] | None = None) -> "Bundle":
        """Reads the description only, so a wrong path is refused before torch is imported."""
        if not MODEL.is_at(location) and MODEL.is_at(location / "model"):
            location = location / "model"
        content = MODEL.read(location)
        for key in settings or {}:
            if key.split(".")[0] not in _USE_KEYS:
                raise UsageError(f"{key} can't be set for a trained model; these can: {', '.join(_USE_KEYS)}")
        content = with_overrides(content, {f"model.{key}": value for key, value in (settings or {}).items()})
        description = validate(_Description, content, str(location))
        return cls(location, description.model, description.training)

    def require_summarizer(self) -> "Bundle":
        if self.config.task == "roles":
            raise UsageError(f"{self.location} is a role labeller, and writes no summaries: it is for prepare --roles")
        return self

    def task(self) -> "Task":
        from raysum.models.registry import task_class

        try:
            return task_class(self.config).load(self.config, local_folder(self.location))
        except Exception as error:  # Each tokenizer and file format fails in its own way.
            raise self._damaged(error) from None

    def model(self, task: "Task") -> "nn.Module":
        from raysum.models.weights import load_weights

        try:
            return load_weights(task.empty_model(), local_folder(self.location))
        except Exception as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> RaysumError:
        return RaysumError(f"{self.location}: the model can't be loaded ({first_line(error)})")


def save_bundle(task: "Task", model: "nn.Module", target: Location, training: dict[str, Any]) -> None:
    """Each file is replaced whole, and within a run only the weights differ: a reader always finds a usable model."""
    from raysum.models.weights import save_weights

    with tempfile.TemporaryDirectory(prefix="raysum-") as scratch:
        try:
            task.save(Path(scratch))
            save_weights(model, Path(scratch))
        except Exception as error:  # safetensors and tokenizers don't report a full disk as an OSError.
            raise RaysumError(f"the model can't be written to {scratch} ({first_line(error)})") from None
        MODEL.write(Location.of(scratch), {"model": task.config.model_dump(mode="json"), "training": training})
        Location.of(scratch).copy_folder_to(target, last=MODEL.file)
