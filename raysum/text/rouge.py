"""ROUGE, with the figures of Google's rouge-score."""

import re
from itertools import islice
from typing import Literal

from rouge_score_rs import RougeScorer
from rouge_score_rs.tokenizers import DefaultTokenizer

METRICS = ("rouge1", "rouge2", "rougeL", "rougeLsum")

Protocol = Literal["standard", "longsumm"]
LONGSUMM_TOKENS = 600

_SCORER = RougeScorer(list(METRICS), use_stemmer=True)
_STEMMER = DefaultTokenizer(use_stemmer=True)


def stems(text: str) -> list[str]:
    """The tokens that ROUGE counts."""
    return _STEMMER.tokenize(text)


def signature(protocol: Protocol, reference: str) -> str:
    """The settings to print with a score."""
    cut = (
        f"both texts cut to {LONGSUMM_TOKENS} tokens (LongSumm's protocol)" if protocol == "longsumm" else "no cut-off"
    )
    return f"F1 x 100, Porter stemming, {cut}, {reference} as reference"


def _first_tokens(text: str, most: int) -> str:
    """The line breaks stay, for ROUGE-Lsum. The other metrics don't see them."""
    lowered = text.lower()
    last = next(islice(re.finditer("[a-z0-9]+", lowered), most - 1, None), None)
    return lowered[: last.end()] if last else lowered


def rouge(reference: str, summary: str, protocol: Protocol = "standard") -> dict[str, float]:
    """F1 x 100 by metric. Both texts have one sentence a line; otherwise Lsum is just L."""
    if protocol == "longsumm":
        reference, summary = _first_tokens(reference, LONGSUMM_TOKENS), _first_tokens(summary, LONGSUMM_TOKENS)
    scores = _SCORER.score(reference, summary)
    return {metric: 100 * scores[metric].fmeasure for metric in METRICS}
