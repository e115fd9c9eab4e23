"""The `deepspeed` block, which may bring a user's own DeepSpeed settings."""

import json
import os
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from raysum.config.base import Settings
from raysum.config.loading import flatten
from raysum.errors import Unreadable, describe
from raysum.storage.decoding import decode
from raysum.storage.location import Location

_BATCHES = "set batch_size, accumulation and micro_batch_tokens"
_DATA_PARALLEL = "raysum's workers each train the whole model on their own examples"
# raysum decides these itself, so that a run resumes exactly and learns the same under any engine.
_OURS = {
    "train_batch_size": _BATCHES,
    "train_micro_batch_size_per_gpu": _BATCHES,
    "gradient_accumulation_steps": _BATCHES,
    "managed_gradient_accumulation": _BATCHES,
    "optimizer": "set optimizer.name and optimizer.lr",
    "scheduler": "set optimizer.schedule",
    "amp": "set precision",
    "torch_autocast": "set precision",
    "pipeline": _DATA_PARALLEL,
    "tensor_parallel": _DATA_PARALLEL,
    "sequence_parallel_size": _DATA_PARALLEL,
}


class DeepSpeedConfig(Settings):
    zero_stage: Literal[0, 1, 2, 3] = 1
    offload: Literal["none", "optimizer", "all"] = "none"
    config: dict[str, Any] | None = None
    """A JSON file is read here, once, so that workers needn't see it and the run's record holds its content."""

    @field_validator("config", mode="before")
    @classmethod
    def _read_file(cls, given: Any) -> Any:
        if not isinstance(given, str | os.PathLike):
            return given
        file = Location.of(given)
        if not file.info().is_file:
            raise ValueError(f"{file}: no such file")
        try:
            return json.loads(decode(file.read_bytes()))
        except OSError as error:
            raise ValueError(describe(error)) from None
        except (Unreadable, ValueError) as error:
            raise ValueError(f"{file} is not JSON: {error}") from None

    @model_validator(mode="after")
    def _offload_needs_its_stage(self) -> Self:
        needed = {"none": 0, "optimizer": 1, "all": 3}[self.offload]
        if self.zero_stage < needed:
            raise ValueError(f"offload={self.offload} needs zero_stage {needed} or more")
        return self

    @property
    def own_settings(self) -> dict[str, Any]:
        """The user's settings by dotted key. As with Hugging Face's Trainer, "auto" leaves one to us."""
        return {key: value for key, value in flatten(self.config or {}).items() if value != "auto"}

    def refuse_conflicts(self, precision: str, clip: float) -> None:
        offloads = {"optimizer": self.offload != "none", "param": self.offload == "all"}
        # The user's settings may repeat these, but not contradict them. Each has our key's name beside its value.
        decided: dict[str, tuple[str, Any]] = {
            "zero_optimization.stage": (f"deepspeed.zero_stage={self.zero_stage}", self.zero_stage),
            "gradient_clipping": (f"optimizer.clip={clip:g}", clip),
        }
        for name, half in {"bf16": "bf16", "bfloat16": "bf16", "fp16": "fp16"}.items():
            # `auto` may turn out to be bf16 or not, so no value agrees with it.
            enabled = None if (precision, half) == ("auto", "bf16") else precision == half
            decided[f"{name}.enabled"] = (f"precision={precision}", enabled)
        for part, on in offloads.items():
            device = "cpu" if on else "none"
            decided[f"zero_optimization.offload_{part}.device"] = (f"deepspeed.offload={self.offload}", device)
        conflicts = {}
        for key, value in self.own_settings.items():
            if (top := key.partition(".")[0]) in _OURS:
                conflicts[top] = f"{top} is raysum's to decide ({_OURS[top]})"
            elif key in decided and value != decided[key][1]:
                conflicts[key] = f"{key} is {json.dumps(value)}, against {decided[key][0]}"
            elif any(name.startswith(f"{key}.") for name in decided):
                conflicts[key] = f"{key} must be a block of settings"
        if conflicts:
            raise ValueError(f"deepspeed.config: {'; '.join(conflicts.values())}")
