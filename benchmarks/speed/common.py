"""What every speed benchmark is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import raysum
from raysum.corpus.store import Corpus


@dataclass(frozen=True)
class Ratio:
    stage: str
    ours: str
    """Our figure, with its unit."""
    peer: str
    """What it is measured against, and that figure."""
    ratio: float


Table = list[list[str]]
"""Figures that have no peer. The first row is the header."""


@dataclass
class Bench:
    articles: list[str]
    """Inputs that hold JATS articles."""
    scratch: Path
    device: str
    """`cpu` or `gpu`."""
    quick: bool
    """So few repetitions that the figures mean nothing: for checking that a benchmark runs."""

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.open(raysum.prepare(self.articles, self.scratch / "corpus").corpus)
