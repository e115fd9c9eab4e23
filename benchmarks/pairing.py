"""How many SUSIE examples the default pairing and the paper's keyword table give, as Markdown.

python benchmarks/pairing.py INPUT...
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import mean, pstdev

from raysum.config.pairing import PairingConfig
from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers import read_all
from raysum.text.pairing import named_kinds, pair_sections

CORE = {"introduction", "methods", "conclusion"}
CONFIGS = {name: PairingConfig(keywords=name) for name in ("default", "paper")}


def pair_lengths(papers: Sequence[Paper], config: PairingConfig) -> dict[str, list[tuple[int, int]]]:
    """The source and target words of each pair, by kind. Under `flat`, each paper's pairs are joined into one."""
    lengths: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for paper in papers:
        texts = [sentence.text for sentence in paper.sentences]
        pairs = {p.kind: (_words(texts[i] for i in p.source), _words(p.target)) for p in pair_sections(paper, config)}
        for kind, words in pairs.items():
            lengths[kind].append(words)
        if pairs:
            sources, targets = zip(*pairs.values(), strict=True)
            lengths["flat"].append((sum(sources), sum(targets)))
    return {kind: lengths[kind] for kind in (*config.sections, "flat") if lengths[kind]}


def completeness(papers: Sequence[Paper], config: PairingConfig) -> tuple[int, int]:
    """How many abstracts have all three core parts, and how many of those give all three pairs."""
    # The abstract's parts are told by the default rules whatever the config, so that the rows share a denominator.
    structured = [paper for paper in papers if {kind for part in paper.abstract for kind in named_kinds(part)} >= CORE]
    return len(structured), sum({pair.kind for pair in pair_sections(paper, config)} >= CORE for paper in structured)


def _words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="+", metavar="INPUT")
    papers, failed = [], False
    for item in read_all(parser.parse_args().inputs):
        if isinstance(item, InputError):
            print(item, file=sys.stderr)
            failed = True
        else:
            papers.append(item[1])
    whole = [paper for paper in papers if paper.abstract and paper.body]

    print("| Keywords | Section | Pairs | Source words (mean ± std) | Target words (mean ± std) |")
    print("|---|---|--:|--:|--:|")
    for name, config in CONFIGS.items():
        for kind, pairs in pair_lengths(whole, config).items():
            lengths = " | ".join(f"{mean(side):,.0f} ± {pstdev(side):,.0f}" for side in zip(*pairs, strict=True))
            print(f"| {name} | {kind} | {len(pairs):,} | {lengths} |")
    print("\n| Keywords | Abstracts with introduction, methods and conclusion | All three paired | Share |")
    print("|---|--:|--:|--:|")
    for name, config in CONFIGS.items():
        structured, complete = completeness(whole, config)
        print(f"| {name} | {structured:,} | {complete:,} | {complete / max(structured, 1):.1%} |")
    print(f"\n{len(whole):,} papers; {len(papers) - len(whole):,} more lack a body or an abstract.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
