"""Keys and values for beam search with a Hugging Face model, without the copying that otherwise dominates a step."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_SHARED = "sdpa_shared_by_beams"
_GROWTH = 32


def share_sources_between_beams(model: nn.Module) -> bool:
    """Let the model's cross-attention take one row of keys for all beams of an example. False if it can't."""
    # T5's encoder and decoder have configs of their own.
    configs: list[Any] = [module.config for module in model.modules() if hasattr(module, "config")]
    if any(config._attn_implementation not in ("sdpa", _SHARED) for config in configs):
        return False
    AttentionInterface.register(_SHARED, _attend)
    AttentionMaskInterface.register(_SHARED, _mask)
    for config in configs:
        config._attn_implementation = _SHARED
    return True


def _mask(*sizes: int, attention_mask: Tensor | None = None, **options: Any) -> Tensor | None:
    if attention_mask is not None and not attention_mask.is_cpu:
        # To find out whether the mask can be left out, the host would wait for the GPU.
        options |= {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
    return sdpa_mask(*sizes, attention_mask=attention_mask, **options)


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    beams = len(query) // len(key)
    if beams == 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    # An example's beams, one token each, attend as if they were the tokens of one row.
    query = query[:, :, 0].unflatten(0, (-1, beams)).transpose(1, 2)
    mask = None if attention_mask is None else attention_mask[::beams]
    output, _ = sdpa_attention_forward(module, query, key, value, mask, **options | {"is_causal": False})
    return output.flatten(0, 1)[:, None], None


def beam_cache() -> Any:
    """A cache for the decoder's self-attention."""
    return Cache(layer_class_to_replicate=_BeamLayer)


class _BeamLayer(DynamicLayer):
    """Appends in place, and moves only the beams that change their row."""

    _store: Tensor
    """Keys and values, with room to grow: (2, rows, heads, steps, size)."""

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        start = self.get_seq_length()
        stop = start + key_states.size(2)
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
            self._store = key_states.new_empty(2, *key_states.shape[:2], 0, key_states.size(3))
        if stop > self._store.size(3):
            self._store = nn.functional.pad(self._store, (0, 0, 0, stop - start + _GROWTH))
        self._store[0, :, :, start:stop] = key_states
        self._store[1, :, :, start:stop] = value_states
        self.keys, self.values = self._store[:, :, :, :stop]
        return self.keys, self.values

    def reorder_cache(self, beam_idx: Tensor) -> None:
        length, rows = self.get_seq_length(), len(beam_idx)
        if rows > self._store.size(1):
            self._store = self._store[:, beam_idx]
        else:
            moved = (beam_idx != torch.arange(rows, device=beam_idx.device)).nonzero()[:, 0]
            used = self._store[:, :, :, :length]
            used.index_copy_(1, moved, used.index_select(1, beam_idx[moved]))
            self._store = self._store[:, :rows]
        self.keys, self.values = self._store[:, :, :, :length]
