"""BERTSUM with a second head that predicts each sentence's section."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from raysum.config.extractor import ExtractorConfig

_TOKENS_AT_ONCE = 8192


def sinusoids(length: int, size: int, device: torch.device) -> Tensor:
    rates = torch.exp(torch.arange(0, size, 2, device=device) * (-math.log(10000.0) / size))
    angles = torch.arange(length, device=device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :size]


class SentenceLayer(nn.Module):
    """A pre-norm Transformer layer. At inference torch's own stores all attention weights: gigabytes for a book."""

    def __init__(self, size: int, config: ExtractorConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.attention_input = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 3 * size))
        self.attention_output = nn.Linear(size, size)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(size),
            nn.Linear(size, config.feed_forward),
            nn.GELU(),
            nn.Dropout(config.dropout),
            nn.Linear(config.feed_forward, size),
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, vectors: Tensor, present: Tensor) -> Tensor:
        query, key, value = self.attention_input(vectors).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(
            query, key, value, present[:, None, None, :], dropout_p=self.dropout.p if self.training else 0.0
        )
        vectors = vectors + self.dropout(self.attention_output(attended.transpose(1, 2).flatten(2)))
        return vectors + self.dropout(self.feed_forward(vectors))


class Extractor(nn.Module):
    """The encoder reads a paper window by window; the sentence layers then see all its sentences together.

    `tokens`, `segments`, `attended` and `slots` are (windows, tokens), for the windows of all papers in the batch.
    `present` is (papers, sentences). A token's slot is the flat index into `present` of the sentence whose vector
    it is pooled into, or `present.numel()` for none.
    """

    def __init__(self, encoder: Any, config: ExtractorConfig, section_kinds: int) -> None:
        super().__init__()
        self.size = encoder.config.hidden_size
        self.takes_segments = getattr(encoder.config, "type_vocab_size", 0) > 1
        self.recompute = False
        self.pretrained = encoder
        self.layers = nn.ModuleList(SentenceLayer(self.size, config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(self.size)
        self.selection_head = nn.Linear(self.size, 1)
        self.section_head = nn.Linear(self.size, section_kinds)

    def checkpoint_activations(self) -> None:
        self.recompute = True
        if self.pretrained.supports_gradient_checkpointing:
            self.pretrained.activation_checkpointing_enable({"use_reentrant": False})

    def _sentence_vectors(
        self, tokens: Tensor, segments: Tensor, attended: Tensor, slots: Tensor, present: Tensor
    ) -> Tensor:
        sums = torch.zeros(present.numel() + 1, self.size, device=tokens.device)
        # In training the encoder runs once: ZeRO 3 needs the same calls on every rank.
        step = len(tokens) if self.training else max(_TOKENS_AT_ONCE // tokens.shape[1], 1)
        for start in range(0, len(tokens), step):
            part = slice(start, start + step)
            extra = {"token_type_ids": segments[part]} if self.takes_segments else {}
            states = self.pretrained(input_ids=tokens[part], attention_mask=attended[part], **extra)[0]
            sums.index_add_(0, slots[part].flatten(), states.flatten(0, 1).float())
        counts = torch.zeros(len(sums), device=tokens.device)
        counts.index_add_(0, slots.flatten(), torch.ones(slots.numel(), device=tokens.device))
        vectors = (sums / counts.clamp(min=1)[:, None])[:-1].unflatten(0, present.shape)
        return (vectors + sinusoids(present.shape[1], self.size, tokens.device)).to(states.dtype)

    def logits(
        self, tokens: Tensor, segments: Tensor, attended: Tensor, slots: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Selection logits (papers, sentences) and section logits (papers, sentences, kinds)."""
        vectors = self._sentence_vectors(tokens, segments, attended, slots, present)
        for layer in self.layers:
            if self.recompute and self.training:
                vectors = checkpoint(layer, vectors, present, use_reentrant=False)
            else:
                vectors = layer(vectors, present)
        vectors = self.norm(vectors)
        return self.selection_head(vectors).squeeze(-1).float(), self.section_head(vectors).float()

    def forward(self, oracle: Tensor, kinds: Tensor, present: Tensor, **windows: Tensor) -> dict[str, Tensor]:
        selection, section = self.logits(present=present, **windows)
        selection_loss = functional.binary_cross_entropy_with_logits(selection, oracle, reduction="none")
        section_loss = functional.cross_entropy(section.transpose(1, 2), kinds, reduction="none")
        return {"selection": (selection_loss * present).sum(), "section": (section_loss * present).sum()}
