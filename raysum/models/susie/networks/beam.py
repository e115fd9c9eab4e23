"""Batched beam search, for any model that can score the next token."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Protocol

import torch
from torch import Tensor

_BLOCK = 64


class Decoder(Protocol):
    """A model's state while it writes a batch of examples.

    Both methods return float32 log-probabilities. The search may overwrite them, and the decoder may reuse their memory
    in its next call.
    """

    def first(self) -> Tensor:
        """Scores of the first token: (examples, 1, vocabulary)."""

    def advance(self, kept: Tensor | None, origins: Tensor, tokens: Tensor) -> Tensor:
        """Scores of the next token: (examples, beams, vocabulary).

        `kept` holds the rows of the examples that are still being written, or is None if all are. For the i-th of
        those, the new beam j is the old beam `origins[i, j]` followed by `tokens[i, j]`. The number of beams may grow,
        since the search starts with one.
        """


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]
    """Without the end token."""
    score: float
    """The mean log-probability, the end token included."""
    ended: bool
    """Whether the model ended it, rather than the length limit."""


@torch.no_grad()
def beam_search(
    decoder: Decoder,
    *,
    min_lengths: Sequence[int],
    max_lengths: Sequence[int],
    beams: int,
    end: int,
    banned: Sequence[int] = (),
    block_ngrams: int = 0,
) -> list[Hypothesis]:
    """The best hypothesis of each example. Its result doesn't depend on the others in the batch."""
    log_probs = decoder.first()
    device = log_probs.device
    best = [Hypothesis([], -inf, ended=False) for _ in max_lengths]
    endings = [0] * len(best)
    live = list(range(len(best)))
    banned_ids = torch.tensor(banned, dtype=torch.long, device=device)
    history = torch.zeros(len(live), 1, 0, dtype=torch.long, device=device)
    totals = log_probs.new_zeros(len(live), 1)

    for length in range(1, max(max_lengths) + 1):
        log_probs.index_fill_(2, banned_ids, -inf)
        log_probs[[row for row, example in enumerate(live) if length <= min_lengths[example]], :, end] = -inf
        _block_repeats(log_probs, history, block_ngrams)
        ending_totals = totals + log_probs[:, :, end]
        ended, ended_origins = ending_totals.max(dim=1)
        log_probs[:, :, end] = -inf
        totals, origins, tokens = _best_continuations(log_probs, totals, beams)
        # An ending counts only if it would have earned a place in the beam.
        threshold = totals[:, -1:] if totals.size(1) == beams else -inf
        new_endings = (ending_totals > threshold).sum(dim=1).tolist()
        previous = history
        history = torch.cat([history.take_along_dim(origins[:, :, None], dim=1), tokens[:, :, None]], dim=2)

        going = []
        ended_scores, leading_scores = (ended / length).tolist(), (totals[:, 0] / length).tolist()
        for row, example in enumerate(live):
            endings[example] += new_endings[row]
            if new_endings[row] and ended_scores[row] > best[example].score:
                best[example] = Hypothesis(previous[row, ended_origins[row]].tolist(), ended_scores[row], ended=True)
            promising = leading_scores[row] > best[example].score
            if length >= max_lengths[example]:
                if promising:
                    best[example] = Hypothesis(history[row, 0].tolist(), leading_scores[row], ended=False)
            elif leading_scores[row] == -inf:
                if not endings[example]:  # Blocking has left no token to write: keep what there is.
                    best[example] = Hypothesis(previous[row, 0].tolist(), -inf, ended=False)
            elif promising or endings[example] < beams:
                going.append(row)
        if not going:
            break
        kept = None
        if len(going) < len(live):
            kept = torch.tensor(going, device=device)
            live = [live[row] for row in going]
            history, totals, origins, tokens = history[kept], totals[kept], origins[kept], tokens[kept]
        log_probs = decoder.advance(kept, origins, tokens)
    return best


def _best_continuations(log_probs: Tensor, totals: Tensor, beams: int) -> tuple[Tensor, Tensor, Tensor]:
    """The new beams, best first: their total log-probabilities, the beams that they extend, and their last tokens."""
    width = min(beams, log_probs.size(2))
    scores, tokens = _top(log_probs, width)
    candidates = (totals[:, :, None] + scores).flatten(1)
    totals, picks = candidates.topk(min(beams, candidates.size(1)), dim=1)
    return totals, picks // width, tokens.flatten(1).gather(1, picks)


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The same as `scores.topk(count, dim=2)`, but faster over a large vocabulary.

    Taking a maximum is several times faster than `topk`. So the vocabulary is cut into blocks, and `topk` looks only at
    the `count` blocks with the highest maxima, which must hold the best scores, and at the tokens left over at the end.
    """
    blocks, rest = divmod(scores.size(2), _BLOCK)
    if blocks <= count:
        return scores.topk(count, dim=2)
    best = scores.unfold(2, _BLOCK, _BLOCK).amax(dim=3).topk(count, dim=2).indices
    within = torch.arange(_BLOCK, device=scores.device)
    left_over = (blocks * _BLOCK + within[:rest]).expand(*scores.shape[:2], -1)
    tokens = torch.cat([(best[..., None] * _BLOCK + within).flatten(2), left_over], dim=2)
    top, picks = scores.gather(2, tokens).topk(count, dim=2)
    return top, tokens.gather(2, picks)


def _block_repeats(log_probs: Tensor, history: Tensor, size: int) -> None:
    """Rule out each token that would complete an n-gram which its beam already holds."""
    if not 0 < size <= history.size(2):
        return
    ngrams = history.unfold(2, size, 1)
    tail = history[:, :, None, history.size(2) - size + 1 :]
    repeats = (ngrams[..., :-1] == tail).all(dim=3)
    log_probs.scatter_add_(2, ngrams[..., -1], torch.where(repeats, -inf, 0.0).to(log_probs.dtype))
