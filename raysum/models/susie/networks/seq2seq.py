"""Any Hugging Face encoder-decoder, behind the same interface as the recurrent models."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from raysum.models.pretrained import recompute_activations
from raysum.models.susie.networks.padding import source_mask
from raysum.models.susie.networks.shared_sources import share_sources_between_beams


class PretrainedSeq2Seq(nn.Module):
    def __init__(self, pretrained: Any, prompt: Sequence[int]) -> None:
        """`prompt` is what the decoder reads before the first word: its start token, and BART's `<s>`."""
        super().__init__()
        self.pretrained = pretrained
        self.prompt: Tensor
        self.register_buffer("prompt", torch.tensor(prompt), persistent=False)
        self.shares_sources = share_sources_between_beams(pretrained)
        windows = getattr(pretrained.config, "attention_window", 1)
        self._window = windows if isinstance(windows, int) else max(windows)
        arguments = inspect.signature(pretrained.forward).parameters
        self._has_global_attention = "global_attention_mask" in arguments
        # transformers has renamed this argument, and an older release would ignore the new name without a word.
        self.cache_argument = "past_key_values" if "past_key_values" in arguments else "cache"

    def checkpoint_activations(self) -> None:
        recompute_activations(self.pretrained)

    def forward(self, source: Tensor, source_lengths: Tensor, target: Tensor, positions: Tensor) -> dict[str, Tensor]:
        read = torch.cat([self.prompt.expand(len(target), -1), target[:, :-1]], dim=1)
        inputs = self.encoder_inputs(source, source_lengths)
        logits = self.pretrained(**inputs, decoder_input_ids=read, use_cache=False).logits
        rows, steps = positions.unbind(dim=1)
        labels = torch.full_like(read, -100)
        labels[rows, steps + len(self.prompt) - 1] = target[rows, steps]
        return {"tokens": functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")}

    def decoder(self, source: Tensor, source_lengths: Tensor) -> "_Decoder":
        return _Decoder(self, source, source_lengths)

    def encoder_inputs(self, source: Tensor, source_lengths: Tensor) -> dict[str, Tensor]:
        # LED needs whole attention windows. Left to pad them itself, it calls its embedding layer once more on the
        # ranks that need padding, and ZeRO 3 needs the same calls on every rank.
        source = functional.pad(source, (0, -source.size(1) % self._window))
        inputs = {"input_ids": source, "attention_mask": source_mask(source, source_lengths).long()}
        if self._has_global_attention:
            # LED summarizes with its first token global; with none, some of its weights would get no gradient.
            inputs["global_attention_mask"] = functional.pad(torch.ones_like(source[:, :1]), (0, source.size(1) - 1))
        return inputs


class _Decoder:
    """See `raysum.models.susie.networks.beam.Decoder`. A row of the model's batch is one beam of one example."""

    def __init__(self, model: PretrainedSeq2Seq, source: Tensor, source_lengths: Tensor) -> None:
        inputs = model.encoder_inputs(source, source_lengths)
        self._model = model
        self._states = model.pretrained.get_encoder()(**inputs).last_hidden_state
        self._mask = inputs["attention_mask"]
        self._cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        self._beams = 1

    def first(self) -> Tensor:
        return self._step(self._model.prompt.expand(len(self._mask), -1))

    def advance(self, kept: Tensor | None, origins: Tensor, tokens: Tensor) -> Tensor:
        examples = torch.arange(len(origins), device=origins.device) if kept is None else kept
        rows = (examples[:, None] * self._beams + origins).flatten()
        self._cache.self_attention_cache.reorder_cache(rows)
        # All beams of an example have the same source, so its mask, keys and values need no reordering. They change
        # only when examples finish or the number of beams grows.
        if kept is not None or origins.size(1) != self._beams:
            self._mask = self._mask[rows]
            # After the first step the model reads the source from the cache, and uses only the shape of these states.
            self._states = self._states[:1].expand(len(rows), -1, -1)
            self._cache.cross_attention_cache.reorder_cache(examples if self._model.shares_sources else rows)
        self._beams = origins.size(1)
        return self._step(tokens.reshape(-1, 1))

    def _step(self, tokens: Tensor) -> Tensor:
        logits = self._model.pretrained(
            encoder_outputs=BaseModelOutput(last_hidden_state=self._states),
            attention_mask=self._mask,
            decoder_input_ids=tokens,
            use_cache=True,
            **{self._model.cache_argument: self._cache},
        ).logits
        return logits[:, -1].float().log_softmax(dim=1).unflatten(0, (-1, self._beams))
