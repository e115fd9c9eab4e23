"""The papers' dataset tables. Workers measure each paper, and the driver keeps only running sums."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from raysum.config.pairing import PairingConfig
from raysum.config.prepare import RecipeName
from raysum.corpus.recipes import count_tokens
from raysum.paper import Paper
from raysum.text.abstract_roles import abstract_roles
from raysum.text.pairing import pair_sections

_SUSIE = PairingConfig(keywords="paper", sections=("introduction", "methods", "conclusion"))

Sizes = list[tuple[str, int]]
Table = dict[str, dict[str, dict[str, float]]]
"""By measure, then by split or `all`: `count`, `mean` and `std`."""


def paper_sizes(paper: Paper, recipe: RecipeName | None) -> Sizes:
    if recipe is None:
        return []
    if recipe == "roles":
        return [("labelled sentences", sum(role is not None for role in abstract_roles(paper)))]
    texts = [sentence.text for sentence in paper.sentences]
    if recipe != "pmc-sa":
        return [
            ("body tokens", count_tokens(" ".join(texts))),
            ("summary tokens", count_tokens(paper.reference)),
            ("oracle sentences", sum(sentence.oracle for sentence in paper.sentences)),
        ]
    sizes = [("body words", _words(texts)), ("abstract words", _words([paper.reference]))]
    pairs = [(p.kind, _words(texts[i] for i in p.source), _words(p.target)) for p in pair_sections(paper, _SUSIE)]
    examples = [("SUSIE example", source, target) for _, source, target in pairs]
    if pairs:
        examples.append(("flat example", sum(pair[1] for pair in pairs), sum(pair[2] for pair in pairs)))
    for name, source, target in (*pairs, *examples):
        sizes += [(f"{name} source words", source), (f"{name} summary words", target)]
    return sizes


def _words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


def _place(measure: str) -> int:
    order = (*_SUSIE.sections, "flat", "SUSIE")
    return next((place for place, name in enumerate(order) if measure.startswith(name)), -1)


@dataclass(slots=True)
class _Sums:
    count: int = 0
    total: int = 0
    squares: int = 0

    def add(self, size: int) -> None:
        self.count += 1
        self.total += size
        self.squares += size * size

    def figures(self) -> dict[str, float]:
        std = math.sqrt(self.count * self.squares - self.total**2) / self.count
        return {"count": self.count, "mean": self.total / self.count, "std": std}


class Statistics:
    def __init__(self) -> None:
        self._sums: Mapping[str, dict[str, _Sums]] = defaultdict(lambda: defaultdict(_Sums))

    def add(self, split: str, sizes: Sizes) -> None:
        for measure, size in sizes:
            for column in (split, "all"):
                self._sums[measure][column].add(size)

    def table(self) -> Table:
        return {
            measure: {column: sums.figures() for column, sums in self._sums[measure].items()}
            for measure in sorted(self._sums, key=_place)
        }
