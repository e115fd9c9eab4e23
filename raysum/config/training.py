"""A training config."""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from raysum import plugins
from raysum.config.base import Place, Settings
from raysum.config.deepspeed import DeepSpeedConfig
from raysum.config.extractor import ExtractorConfig, RolesConfig
from raysum.config.model import ModelConfig
from raysum.config.susie import SusieConfig
from raysum.config.truncation import TruncationConfig
from raysum.errors import UsageError
from raysum.paper import Budget

# Asking our own tasks for these would import torch, and a mistake in a config should be refused at once.
_OWN_BLOCKS: dict[str, Any] = {"extract": ExtractorConfig, "roles": RolesConfig, "susie": SusieConfig}


def _model_block(values: Any, _: object) -> ModelConfig:
    """Check the block with the class that its `task` names."""
    if isinstance(values, ModelConfig):
        return values
    task = str(values.get("task", "extract")) if isinstance(values, dict) else "extract"
    try:
        return (_OWN_BLOCKS.get(task) or plugins.load(plugins.TASKS, task).Config).model_validate(values)
    except UsageError as error:
        raise ValueError(error) from None


ModelBlock = Annotated[
    ExtractorConfig | SusieConfig | RolesConfig | ModelConfig,
    pydantic.WrapValidator(_model_block),
    pydantic.PlainSerializer(lambda block, info: block.model_dump(mode=info.mode)),
]


class OptimizerConfig(Settings):
    name: Literal["adamw", "adam", "adagrad"] = "adamw"
    lr: PositiveFloat = 1e-4
    pretrained_lr: PositiveFloat | None = None
    schedule: Literal["linear", "noam", "constant"] = "linear"
    warmup_steps: NonNegativeInt = 0
    weight_decay: NonNegativeFloat = 0.0
    initial_accumulator: NonNegativeFloat = 0.1
    clip: NonNegativeFloat = 1.0


class ValidationConfig(Settings):
    every: PositiveInt = 1000
    papers: PositiveInt = 200
    words: PositiveInt | None = None
    sentences: PositiveInt | None = None

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.words and self.sentences:
            raise ValueError("give words or sentences, not both")
        return self

    @property
    def budget(self) -> Budget:
        return Budget(self.words, self.sentences)


class CheckpointConfig(Settings):
    every: PositiveInt = 500
    keep: PositiveInt = 2


class TrackingConfig(Settings):
    experiment: str = Field("raysum", min_length=1)
    run_name: str | None = None
    every: PositiveInt = 10
    log_model: bool = True


class TrainConfig(Settings):
    corpus: Place
    output: Place
    max_steps: PositiveInt
    max_minutes: PositiveFloat | None = None
    train_papers: PositiveInt | None = None
    seed: NonNegativeInt = 0
    batch_size: PositiveInt = 8

    workers: PositiveInt = 1
    device: Literal["auto", "cpu", "gpu"] = "auto"
    cpus_per_worker: PositiveInt = 1
    engine: Literal["deepspeed", "ddp"] = "deepspeed"
    deepspeed: DeepSpeedConfig = DeepSpeedConfig()
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    accumulation: PositiveInt = 1
    micro_batch_tokens: PositiveInt | None = None
    activation_checkpointing: bool = False
    retries: NonNegativeInt = 3
    wait_for_nodes: NonNegativeInt = 0
    cache: Place | None = None

    model: ModelBlock = ExtractorConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    truncation: TruncationConfig = TruncationConfig()
    validation: ValidationConfig = ValidationConfig()
    checkpoint: CheckpointConfig = CheckpointConfig()
    tracking: TrackingConfig = TrackingConfig()

    @property
    def shards_weights(self) -> bool:
        return self.engine == "deepspeed" and self.deepspeed.zero_stage == 3

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.batch_size < self.workers * self.accumulation:
            raise ValueError(
                f"batch_size={self.batch_size} is the whole step's, and can't be shared among "
                f"workers={self.workers} x accumulation={self.accumulation}"
            )
        if self.deepspeed.config and self.engine != "deepspeed":
            raise ValueError(f"deepspeed.config is given, and engine={self.engine} wouldn't read it")
        self.deepspeed.refuse_conflicts(self.precision, self.optimizer.clip)
        if self.model.full_lengths:
            self.truncation.early_stages(*self.model.full_lengths)
        elif self.truncation != TruncationConfig():
            raise ValueError(f"truncation is for model.task=susie: {self.model.task!r} reads whole papers")
        return self


# Keys that say where and how a run is carried out, not what it learns. They may change when it resumes.
PLACEMENT_KEYS = frozenset(
    {
        *("corpus", "output", "cache", "workers", "device", "cpus_per_worker", "engine", "deepspeed"),
        *("accumulation", "micro_batch_tokens", "activation_checkpointing"),
        *("retries", "wait_for_nodes", "checkpoint", "tracking"),
    }
)
