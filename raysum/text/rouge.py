"""ROUGE, with the figures of Google's rouge-score."""

from rouge_score_rs import RougeScorer
from rouge_score_rs.tokenizers import DefaultTokenizer

METRICS = ("rouge1", "rouge2", "rougeL", "rougeLsum")
SETTINGS = "F1 x 100, Porter stemming, no cut-off, the abstract as reference"

_SCORER = RougeScorer(list(METRICS), use_stemmer=True)
_STEMMER = DefaultTokenizer(use_stemmer=True)


def stems(text: str) -> list[str]:
    """The tokens that ROUGE counts."""
    return _STEMMER.tokenize(text)


def rouge(reference: str, summary: str) -> dict[str, float]:
    """F1 x 100 by metric. Both texts have one sentence a line; otherwise Lsum is just L."""
    scores = _SCORER.score(reference, summary)
    return {metric: 100 * scores[metric].fmeasure for metric in METRICS}
