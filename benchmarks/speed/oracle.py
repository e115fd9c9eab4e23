"""Oracle labelling, tokenizing included, against the textbook greedy oracle."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from benchmarks.speed.common import Bench, Ratio
from raysum.config.prepare import PrepareSettings
from raysum.paper import Paper
from raysum.readers import read_all
from raysum.text.oracle import with_oracle_labels

SETTINGS = PrepareSettings()
# The peer is too slow for them all, so it takes a share.
_PAPERS, _ROUNDS, _PEERS_SHARE = 1000, 20, 4

Grams = set[tuple[str, ...]]


def textbook_oracle(sentences: Sequence[str], reference: str, cap: int) -> list[int]:
    """As BERTSUM has it: each sentence's sets of n-grams are made once, and joined for every candidate. No stemming."""

    def grams(text: str) -> tuple[Grams, Grams]:
        words = re.sub(r"[^a-z0-9 ]", "", text.lower()).split()
        return {(word,) for word in words}, {(words[i], words[i + 1]) for i in range(len(words) - 1)}

    def f1(found: Grams, wanted: Grams) -> float:
        shared = len(found & wanted)
        precision, recall = shared / max(len(found), 1), shared / max(len(wanted), 1)
        return 2 * precision * recall / (precision + recall + 1e-8)

    own, wanted = [grams(sentence) for sentence in sentences], grams(reference)
    picked: list[int] = []
    best = 0.0
    while len(picked) < cap:
        choice = None
        for candidate in range(len(sentences)):
            if candidate not in picked:
                score = sum(f1(set.union(*(own[i][n] for i in (*picked, candidate))), wanted[n]) for n in (0, 1))
                if score > best:
                    best, choice = score, candidate
        if choice is None:
            break
        picked.append(choice)
    return picked


def core_seconds(work: Callable[..., object], items: Sequence[object]) -> float:
    start = time.process_time()
    for item in items:
        work(item)
    return time.process_time() - start


def _textbook(paper: Paper) -> list[int]:
    reference = paper.reference.replace("\n", " ")
    return textbook_oracle([sentence.text for sentence in paper.sentences], reference, SETTINGS.oracle_sentences)


def measure(bench: Bench) -> Iterator[Ratio]:
    read = (item[1] for item in read_all(bench.articles) if isinstance(item, tuple))
    usable = (paper for paper in read if paper.sentences and paper.reference)
    label = partial(with_oracle_labels, cap=SETTINGS.oracle_sentences, variant=SETTINGS.oracle)
    ours = peer = 0.0
    compared = 0
    # The two sides take turns, so that a change in the machine's speed hits both. The papers that aren't compared are
    # labelled first, untimed, so that our side is as warm as a worker in the middle of a corpus.
    for _ in range(1 if bench.quick else _ROUNDS):
        papers = list(islice(usable, 8 if bench.quick else _PAPERS // _ROUNDS))
        shared = papers[: -(-len(papers) // _PEERS_SHARE)]
        core_seconds(label, papers[len(shared) :])
        ours += core_seconds(label, shared)
        peer += core_seconds(_textbook, shared)
        compared += len(shared)
    yield Ratio(
        "Oracle labelling",
        f"{1000 * ours / compared:.2f} ms a paper",
        f"the textbook oracle, {1000 * peer / compared:.1f} ms",
        peer / ours,
    )
