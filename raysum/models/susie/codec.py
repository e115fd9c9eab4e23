"""What the task needs from a family of models: its tokens, and its architecture."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from torch import nn

from raysum.config.susie import SusieConfig

Unlisted = dict[str, int]
"""One example's words outside the vocabulary, with the temporary ids by which a pointer-generator can copy them."""

WHOLE_PAPER = "paper"
"""Stands for the section's kind in the flat baseline."""


class Codec(ABC):
    """Turns text into a model's token ids and back, and builds the network that goes with those ids."""

    end: int
    """The token that ends a target."""
    banned: list[int]
    """Tokens that a summary never holds."""
    longest_target: int | None = None
    """The most tokens that the decoder has positions for."""

    @abstractmethod
    def encode(self, sentence: str, unlisted: Unlisted) -> list[int]:
        """The sentence's tokens. New words outside the vocabulary are added to `unlisted`."""

    @abstractmethod
    def decode(self, ids: Sequence[int], unlisted: Unlisted) -> str: ...

    @abstractmethod
    def frame(self, kind: str) -> tuple[list[int], list[int]]:
        """The tokens before and after a source. They tell the model which section it is writing."""

    def check_lengths(self, config: SusieConfig) -> None:  # noqa: B027
        """Refuse lengths that the architecture can't reach. A recurrent one has no such limit."""

    @abstractmethod
    def empty_model(self, config: SusieConfig) -> nn.Module: ...

    @abstractmethod
    def fingerprint(self) -> str:
        """Text that changes whenever `encode` would give something else."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...
