"""Running an encoder of BERT's family on its windows' tokens laid end to end, so that it computes no padding.

Only attention needs to know where a window ends, since every other layer treats tokens one by one. So the encoder is
given one long row, and an attention function that keeps each token within its own window.
`benchmarks/speed/replacements.py` measures the gain over padded windows.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_BY_WINDOW = "sdpa_by_window"
_ROBERTAS = ("roberta", "xlm-roberta")


def can_run_unpadded(encoder: Any) -> bool:
    config = encoder.config
    is_known = config.model_type in ("bert", *_ROBERTAS) and not config.is_decoder
    return is_known and config._attn_implementation in ("sdpa", _BY_WINDOW)


def unpadded_states(encoder: Any, inputs: dict[str, Tensor], attended: Tensor, real: Tensor) -> Tensor:
    """The encoder's output for each token that isn't padding, as (tokens, width).

    `attended` and each input are (windows, tokens), and `real` holds the flat indices of those tokens.
    """
    config = encoder.config
    if config._attn_implementation != _BY_WINDOW:
        _adopt(config)
    first_position = config.pad_token_id + 1 if config.model_type in _ROBERTAS else 0
    row = {name: values.flatten()[real][None] for name, values in inputs.items()}
    positions = real[None] % attended.size(1) + first_position
    # transformers passes a mask with four dimensions on to `_attend` unchanged. Without one, it would build a mask for
    # every pair of tokens in the long row.
    return encoder(**row, position_ids=positions, attention_mask=attended.bool()[:, None, None], real=real)[0][0]


def _adopt(config: Any) -> None:
    # Not every model that reads windows has transformers loaded, and importing it takes seconds.
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import sdpa_mask

    AttentionInterface.register(_BY_WINDOW, _attend)
    AttentionMaskInterface.register(_BY_WINDOW, sdpa_mask)
    config._attn_implementation = _BY_WINDOW


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor,
    real: Tensor | None = None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    def attention(*parts: Tensor, mask: Tensor | None = None) -> Tensor:
        """Each part, like the result, is (rows, tokens, heads, size)."""
        query, key, value = (part.transpose(1, 2) for part in parts)
        return functional.scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling).transpose(1, 2)

    parts = [part.transpose(1, 2) for part in (query, key, value)]
    if real is None:  # Someone has called the encoder in the usual way.
        return attention(*parts, mask=attention_mask), None
    return (_in_turn if query.is_cpu else _at_once)(attention, parts, attention_mask, real), None


def _in_turn(attention: Callable[..., Tensor], parts: list[Tensor], mask: Tensor, real: Tensor) -> Tensor:
    """On a CPU, attend within one window at a time, which needs neither padding nor a mask."""
    lengths = mask.sum(dim=3).flatten().tolist()
    windows = zip(*(part.split(lengths, dim=1) for part in parts), strict=True)
    return torch.cat([attention(*window) for window in windows], dim=1)


def _at_once(attention: Callable[..., Tensor], parts: list[Tensor], mask: Tensor, real: Tensor) -> Tensor:
    """On a GPU, pad the windows again for attention alone: one kernel serves all, and the host needs no lengths."""
    grids = [part.new_zeros(mask.numel(), *part.shape[2:]).index_copy(0, real, part[0]) for part in parts]
    output = attention(*(grid.unflatten(0, (len(mask), -1)) for grid in grids), mask=mask)
    return output.flatten(0, 1).index_select(0, real)[None]
