"""Sentence vectors from a pretrained encoder that reads a paper window by window."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from raysum.models.encoder.unpadded import can_run_unpadded, unpadded_states

_TOKENS_AT_ONCE = 8192


def pooled_sentences(
    encoder: Any, present: Tensor, tokens: Tensor, segments: Tensor, attended: Tensor, slots: Tensor, real: Tensor
) -> Tensor:
    """Run the encoder and average its output by sentence. The result is float32, (papers, sentences, width).

    `present` is (papers, sentences), and says which sentences exist. `tokens`, `segments`, `attended` and `slots` are
    (windows, tokens), for the windows of all papers in the batch. `attended` is 0 for padding, and `real` holds the
    flat indices of the other tokens. A token's slot is the flat index into `present` of the sentence that it is
    averaged into. Tokens that count for no sentence have the spare slot `present.numel()`, which is thrown away.
    """
    grids = {"input_ids": tokens}
    if getattr(encoder.config, "type_vocab_size", 0) > 1:
        grids["token_type_ids"] = segments
    sums = tokens.new_zeros(present.numel() + 1, encoder.config.hidden_size, dtype=torch.float32)
    # Reading a few windows at a time bounds the memory for a long paper. Training can't do that, because ZeRO 3 needs
    # every rank to call the encoder the same number of times.
    for part, own in [(slice(None), real)] if encoder.training else _parts(attended):
        inputs = {name: grid[part] for name, grid in grids.items()}
        if can_run_unpadded(encoder):
            states = unpadded_states(encoder, inputs, attended[part], own)
        else:
            states = encoder(**inputs, attention_mask=attended[part])[0].flatten(0, 1).index_select(0, own)
        sums.index_add_(0, slots[part].flatten()[own], states.float())
    counts = sums.new_zeros(len(sums)).index_add_(0, slots.flatten(), sums.new_ones(slots.numel()))
    return (sums / counts.clamp(min=1)[:, None])[:-1].unflatten(0, present.shape)


def _parts(attended: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """A few windows at a time, with the flat indices of their attended tokens."""
    step = max(_TOKENS_AT_ONCE // attended.size(1), 1)
    for start in range(0, len(attended), step):
        part = slice(start, start + step)
        yield part, attended[part].flatten().nonzero()[:, 0]
