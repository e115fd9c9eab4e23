"""The tokens of one or more sections, stored so that a truncation stage can shorten them without tokenizing again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysum.models.susie.codec import Codec, Unlisted


class Passage(NamedTuple):
    ids: np.ndarray
    ranks: np.ndarray
    """Each token's priority within its section, from 0. Cutting each section to n tokens keeps the ranks below n."""

    def cut(self, limit: int) -> np.ndarray:
        return self.ids[self.ranks < limit]


def share(limit: int, sections: int) -> int:
    """Each section's equal share of a length limit, which the SUSIE paper calls L/n."""
    return max(1, limit // sections)


def leading(codec: Codec, sentences: Sequence[str], limit: int, unlisted: Unlisted, *, end: bool = False) -> Passage:
    """The first `limit` tokens of the sentences.

    With `end`, the end token is added before the cut. A target that is cut off loses it, so the model doesn't learn to
    stop in the middle of a sentence.
    """
    ids: list[int] = []
    for sentence in sentences:
        if len(ids) >= limit:
            break
        ids += codec.encode(sentence, unlisted)
    ids = [*ids, *[codec.end] * end][:limit]
    return Passage(np.array(ids, dtype=np.int32), np.arange(len(ids), dtype=np.int32))


def best(codec: Codec, sentences: Sequence[str], scores: np.ndarray, limit: int, unlisted: Unlisted) -> Passage:
    """As many of the highest-scoring sentences as fit whole, in the paper's order. Better ones get lower ranks."""
    chosen: dict[int, list[tuple[int, int]]] = {}
    used = 0
    for index in np.argsort(-scores, kind="stable"):
        ids = codec.encode(sentences[index], unlisted)
        if used + len(ids) > limit and chosen:
            break
        chosen[index] = list(enumerate(ids[:limit], start=used))
        used += len(ids)
    pairs = np.array([pair for index in sorted(chosen) for pair in chosen[index]], dtype=np.int32).reshape(-1, 2)
    return Passage(pairs[:, 1], pairs[:, 0])


def joined(passages: Sequence[Passage]) -> Passage:
    return Passage(*(np.concatenate(field) for field in zip(*passages, strict=True)))
