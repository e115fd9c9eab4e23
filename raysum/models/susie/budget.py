"""Sharing a summary's budget among its parts: first as decoding lengths, then as whole sentences."""

from collections.abc import Sequence
from math import ceil

from raysum.config.susie import SusieConfig
from raysum.paper import Budget

# Each part's share of the budget is 1 unless it is listed. These are roughly the proportions of a structured abstract.
_WEIGHTS = {"methods": 1.4, "results": 1.8}
# When there isn't room for a sentence from every part, the parts get theirs in this order.
_PRECEDENCE = ("conclusion", "results", "discussion", "introduction", "methods")
_SENTENCE_WORDS = 25
# Text without spaces would otherwise ask for thousands of tokens.
_MOST_TOKENS_PER_WORD = 3


def decoding_lengths(
    config: SusieConfig, budget: Budget, kind: str, kinds: Sequence[str], tokens_per_word: float, source_length: int
) -> tuple[int, int]:
    """The fewest and the most tokens to write for the part of this kind, among parts of these `kinds`."""
    words = budget.words or (budget.sentences or 0) * _SENTENCE_WORDS
    if not words:
        return config.decoding.min_length, config.decoding.max_length
    wanted = words * _weight(kind) / sum(map(_weight, kinds)) * tokens_per_word
    # A model that is kept from ending for longer than it has ever written, or than its source, only rambles.
    practised = max(config.target_length, config.decoding.max_length)
    least = min(ceil(wanted), practised, source_length)
    # The upper limit leaves room to finish a sentence of twice the usual length, and to write the end token.
    return least, least + ceil(2 * _SENTENCE_WORDS * min(tokens_per_word, _MOST_TOKENS_PER_WORD)) + 1


def fit(parts: Sequence[Sequence[str]], kinds: Sequence[str], budget: Budget) -> list[list[str]]:
    """Keep as many sentences as the budget holds. Each is taken from the part that is furthest below its share."""
    left = budget.words or budget.sentences
    if left is None:
        return [list(part) for part in parts]
    precedence = [_PRECEDENCE.index(kind) if kind in _PRECEDENCE else len(_PRECEDENCE) for kind in kinds]
    waiting = {index: list(part) for index, part in enumerate(parts) if part}
    kept: list[list[str]] = [[] for _ in parts]
    used = [0] * len(parts)
    while waiting:
        index = min(waiting, key=lambda index: (used[index] / _weight(kinds[index]), precedence[index]))
        sentence = waiting[index].pop(0)
        cost = len(sentence.split()) if budget.words else 1
        if cost <= left:
            kept[index].append(sentence)
            used[index] += cost
            left -= cost
        if not waiting[index]:
            del waiting[index]
    return kept


def _weight(kind: str) -> float:
    return _WEIGHTS.get(kind, 1.0)
