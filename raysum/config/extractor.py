"""The `model` block of an extractor's or a role labeller's config. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from raysum.config.model import ModelConfig


class NetworkConfig(ModelConfig):
    """A pretrained encoder, and layers over its sentence vectors."""

    encoder: str | None = "google-bert/bert-base-uncased"
    window: int = Field(512, ge=8)
    pooling: Literal["cls", "mean"] = "cls"
    layers: NonNegativeInt = 2
    heads: PositiveInt = 8
    feed_forward: PositiveInt = 2048
    dropout: float = Field(0.1, ge=0, lt=1)


class ExtractorConfig(NetworkConfig):
    task: Literal["extract"] = "extract"
    alpha: float = Field(0.5, ge=0, le=1)
    second_task: Literal["headings", "roles"] = "headings"
    width: PositiveInt = 128
    features: bool = False
    word_width: NonNegativeInt = 0
    word_dropout: float = Field(0.2, ge=0, lt=1)
    targets: Literal["oracle", "overlap"] = "oracle"
    count_weight: NonNegativeFloat = 0.0
    selection: Literal["top", "discount", "expected"] = "top"
    readable: bool = False
    block_trigrams: bool = False
    min_sentence_words: PositiveInt = 6
    max_sentence_words: PositiveInt = 99

    use_keys = ("selection", "readable", "block_trigrams", "min_sentence_words", "max_sentence_words")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.encoder is None and not (self.features or self.word_width):
            raise ValueError("with no encoder, the model needs features or a word_width")
        if self.encoder is None and self.width % self.heads:
            raise ValueError(f"heads must divide width, {self.width}")
        if self.count_weight and not self.word_width:
            raise ValueError("count_weight needs a word_width")
        if self.selection == "expected" and not self.count_weight:
            raise ValueError("selection=expected needs a model that is trained with a count_weight")
        return self


class RolesConfig(NetworkConfig):
    task: Literal["roles"] = "roles"
    encoder: str = "google-bert/bert-base-uncased"
    context: PositiveInt = 10

    summarizes = False
