"""The papers' dataset tables. Workers measure each paper, and the driver keeps only running sums."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from raysum.config.pairing import PairingConfig
from raysum.config.prepare import RecipeName
from raysum.corpus.recipes import count_tokens
from raysum.paper import Paper
from raysum.text.abstract_roles import abstract_roles
from raysum.text.pairing import pair_sections
from raysum.text.pairing_statistics import Lengths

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


class Statistics:
    def __init__(self) -> None:
        self._lengths: Mapping[str, dict[str, Lengths]] = defaultdict(lambda: defaultdict(Lengths))

    def add(self, split: str, sizes: Sizes) -> None:
        for measure, size in sizes:
            for column in (split, "all"):
                self._lengths[measure][column].add(size)

    def table(self) -> Table:
        return {
            measure: {
                column: {"count": lengths.count, "mean": lengths.mean, "std": lengths.std}
                for column, lengths in self._lengths[measure].items()
            }
            for measure in sorted(self._lengths, key=_place)
        }
