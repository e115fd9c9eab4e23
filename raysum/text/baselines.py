"""Summarizers that need no training."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from raysum.paper import Budget, Paper, Summary
from raysum.text.rouge import stems
from raysum.text.selection import extract, select

_SIMILAR = 0.1
_DAMPING = 0.85
_ROWS_AT_ONCE = 512


def lead(paper: Paper, budget: Budget) -> Summary:
    return select(paper, range(len(paper.sentences)), budget)


def section_lead(paper: Paper, budget: Budget) -> Summary:
    """The first sentence of each top-level section, then the second of each, and so on."""
    seen: Counter[str] = Counter()
    depths: list[int] = []
    for section in paper.body:
        depths += range(seen[section.top_heading], seen[section.top_heading] + len(section.sentences))
        seen[section.top_heading] += len(section.sentences)
    return select(paper, np.argsort(depths, kind="stable").tolist(), budget)


def lexrank(paper: Paper, budget: Budget) -> Summary:
    """Erkan and Radev (2004): PageRank over the graph of sentences whose TF-IDF cosine passes a threshold."""
    from scipy import sparse

    texts = [stems(sentence.text) for sentence in paper.sentences]
    vocabulary: dict[str, int] = {}
    columns = [vocabulary.setdefault(word, len(vocabulary)) for text in texts for word in text]
    if not columns:
        return lead(paper, budget)
    size = len(texts)
    rows = np.repeat(np.arange(size), list(map(len, texts)))
    vectors = sparse.csr_array((np.ones(len(columns)), (rows, columns)), shape=(size, len(vocabulary)))
    vectors.data *= np.log((1 + size) / np.bincount(vectors.indices))[vectors.indices]
    norms = np.sqrt((vectors * vectors).sum(axis=1))
    vectors = sparse.diags_array(1 / np.maximum(norms, 1e-12)) @ vectors
    blocks = (vectors[start : start + _ROWS_AT_ONCE] @ vectors.T for start in range(0, size, _ROWS_AT_ONCE))
    links = sparse.vstack([block > _SIMILAR for block in blocks]).astype(np.float32)

    degrees = np.maximum(links.sum(axis=1), 1)
    rank = np.full(size, 1 / size)
    for _ in range(50):
        rank = (1 - _DAMPING) / size + _DAMPING * (links @ (rank / degrees))
    return select(paper, np.argsort(-rank, kind="stable").tolist(), budget)


def oracle(paper: Paper) -> Summary:
    """The sentences that `prepare` labelled. It has read the abstract, so it is a ceiling and not a summarizer."""
    return extract(paper, (index for index, sentence in enumerate(paper.sentences) if sentence.oracle))


BASELINES: dict[str, Callable[[Paper, Budget], Summary]] = {
    "lead": lead,
    "section-lead": section_lead,
    "lexrank": lexrank,
}
ORACLE = "oracle"
