"""The `model` block of a SUSIE config. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from raysum.config.base import Place, Settings
from raysum.config.model import Limits, ModelConfig
from raysum.config.pairing import PairingConfig


class DecodingConfig(Settings):
    """How one part is written, in the model's tokens. Nothing that is saved depends on it."""

    beams: PositiveInt = 4
    min_length: NonNegativeInt = 35
    max_length: PositiveInt = 120
    block_ngrams: NonNegativeInt = 0
    """No run of this many tokens may occur twice in a part; 0 allows any."""

    @model_validator(mode="after")
    def _lengths_are_ordered(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length ({self.min_length}) is more than max_length ({self.max_length})")
        return self


class SusieConfig(ModelConfig):
    task: Literal["susie"] = "susie"
    architecture: Literal["attention", "pointer", "coverage", "pretrained"] = "pointer"
    pretrained: str | None = None
    """For the `pretrained` architecture: a Hugging Face encoder-decoder, by name or folder."""
    init_from: Place | None = None
    """A trained SUSIE model to continue from. Its vocabulary is kept."""
    vocabulary: int = Field(50_000, ge=16)
    embedding: PositiveInt = 128
    hidden: PositiveInt = 256
    dropout: float | None = Field(None, ge=0, lt=1)
    """Unset, the recurrent models have none and a pretrained model keeps its own."""
    coverage_weight: NonNegativeFloat = 1.0
    flat: bool = False
    pairing: PairingConfig = PairingConfig()
    source_length: PositiveInt = 500
    target_length: PositiveInt = 100
    extractor: Place | None = None
    """A trained extractor, whose best sentences fill a section's `source_length` instead of its first ones."""
    decoding: DecodingConfig = DecodingConfig()

    use_keys = ("decoding", "source_length")

    @property
    def full_lengths(self) -> Limits:
        return Limits(self.source_length, self.target_length)

    @model_validator(mode="after")
    def _pretrained_matches_architecture(self) -> Self:
        if self.architecture == "pretrained" and not (self.pretrained or self.init_from):
            raise ValueError("architecture 'pretrained' needs `pretrained`, such as google-t5/t5-small, or `init_from`")
        if self.architecture != "pretrained" and self.pretrained:
            raise ValueError(f"`pretrained` needs architecture 'pretrained', not {self.architecture!r}")
        return self
