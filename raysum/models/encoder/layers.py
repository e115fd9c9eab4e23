"""Layers that see all of a text's sentence vectors together."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from raysum.config.extractor import NetworkConfig
from raysum.models.pretrained import recompute_activations


def sinusoids(length: int, size: int, device: torch.device) -> Tensor:
    """The Transformer's fixed position vectors, as (length, size)."""
    rates = torch.exp(torch.arange(0, size, 2, dtype=torch.float32, device=device) * (-math.log(10000.0) / size))
    angles = torch.arange(length, device=device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :size]


class SentenceLayer(nn.Module):
    """A pre-norm Transformer layer.

    `nn.TransformerEncoderLayer` isn't used because at inference it stores the attention weight of every pair of
    sentences, which takes gigabytes for a text as long as a book.
    """

    def __init__(self, size: int, config: NetworkConfig) -> None:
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


class SentenceModel(nn.Module):
    """The base of the extractor and the role labeller: an optional pretrained encoder, and the sentence layers."""

    def __init__(self, encoder: nn.Module | None, size: int, config: NetworkConfig) -> None:
        super().__init__()
        self.size = size
        self.recompute = False
        self.pretrained: Any = encoder
        self.layers = nn.ModuleList(SentenceLayer(size, config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(size)

    def checkpoint_activations(self) -> None:
        self.recompute = True
        if self.pretrained is not None and self.pretrained.supports_gradient_checkpointing:
            recompute_activations(self.pretrained)

    def in_context(self, vectors: Tensor, present: Tensor) -> Tensor:
        """Update each sentence's vector with what the other sentences of its paper say.

        `vectors` is (papers, sentences, width). `present` is (papers, sentences), and False where a paper is padded.
        """
        vectors = (vectors + sinusoids(present.shape[1], self.size, present.device)).to(self.norm.weight.dtype)
        for layer in self.layers:
            if self.recompute and self.training:
                vectors = checkpoint(layer, vectors, present, use_reentrant=False)
            else:
                vectors = layer(vectors, present)
        return self.norm(vectors)
