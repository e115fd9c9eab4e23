"""Sentence vectors from a pretrained encoder that reads a paper window by window."""

from typing import Any

import torch
from torch import Tensor

_TOKENS_AT_ONCE = 8192


def pooled_sentences(
    encoder: Any, present: Tensor, tokens: Tensor, segments: Tensor, attended: Tensor, slots: Tensor
) -> Tensor:
    """Float32, (papers, sentences, width).

    `tokens`, `segments`, `attended` and `slots` are (windows, tokens), for the windows of all papers in the batch.
    `present` is (papers, sentences). A token's slot is the flat index into `present` of the sentence whose vector
    it is pooled into, or `present.numel()` for none.
    """
    takes_segments = getattr(encoder.config, "type_vocab_size", 0) > 1
    sums = torch.zeros(present.numel() + 1, encoder.config.hidden_size, device=tokens.device)
    # In training the encoder runs once: ZeRO 3 needs the same calls on every rank.
    step = len(tokens) if encoder.training else max(_TOKENS_AT_ONCE // tokens.shape[1], 1)
    for start in range(0, len(tokens), step):
        part = slice(start, start + step)
        extra = {"token_type_ids": segments[part]} if takes_segments else {}
        states = encoder(input_ids=tokens[part], attention_mask=attended[part], **extra)[0]
        sums.index_add_(0, slots[part].flatten(), states.flatten(0, 1).float())
    counts = torch.zeros(len(sums), device=tokens.device)
    counts.index_add_(0, slots.flatten(), torch.ones(slots.numel(), device=tokens.device))
    return (sums / counts.clamp(min=1)[:, None])[:-1].unflatten(0, present.shape)
