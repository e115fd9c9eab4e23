"""The `model` block of an extractor's config. The defaults are the paper's."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from raysum.config.base import Settings


class NetworkConfig(Settings):
    """A pretrained encoder, and layers over its sentence vectors."""

    task: str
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
    block_trigrams: bool = False
    min_sentence_words: PositiveInt = 6
    max_sentence_words: PositiveInt = 99
