"""Running counts and lengths of SUSIE's pairs: Tables 2 and 4 of Gidiotis and Tsoumakas (2019)."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(slots=True)
class Lengths:
    """The mean and standard deviation of word counts."""

    count: int = 0
    total: int = 0
    squares: int = 0

    def add(self, words: int) -> None:
        self.count += 1
        self.total += words
        self.squares += words * words

    @property
    def mean(self) -> float:
        return self.total / max(self.count, 1)

    @property
    def std(self) -> float:
        return math.sqrt(self.count * self.squares - self.total**2) / max(self.count, 1)


@dataclass(slots=True)
class PairLengths:
    source: Lengths = field(default_factory=Lengths)
    target: Lengths = field(default_factory=Lengths)

    def add(self, source_words: int, target_words: int) -> None:
        self.source.add(source_words)
        self.target.add(target_words)

    @property
    def pairs(self) -> int:
        return self.source.count


@dataclass(slots=True)
class PairingStatistics:
    kinds: dict[str, PairLengths]
    flat: PairLengths = field(default_factory=PairLengths)
    """Each paper's pairs joined into one, before any truncation."""
    papers: int = 0
    skipped: int = 0
    """Papers without a body or without an abstract, which no other figure counts."""
    structured: int = 0
    """Papers whose abstract has an introduction, a methods and a conclusion part."""
    complete: int = 0
    """Those of them that give all three pairs."""

    @classmethod
    def empty(cls, kinds: Iterable[str]) -> "PairingStatistics":
        return cls({kind: PairLengths() for kind in kinds})

    def add(self, words: Mapping[str, tuple[int, int]], structured: bool, complete: bool) -> None:
        """Count one paper, given the source and target words of each of its pairs."""
        self.papers += 1
        self.structured += structured
        self.complete += structured and complete
        for kind, (source, target) in words.items():
            self.kinds[kind].add(source, target)
        if words:
            self.flat.add(*map(sum, zip(*words.values(), strict=True)))

    @property
    def complete_share(self) -> float:
        return self.complete / max(self.structured, 1)
