"""Cross-attention for a Hugging Face model in which all beams of an example read one copy of its source.

transformers keeps a copy of the source's keys and values for each beam, and reads them all at every step. Sharing them
saves that memory and time; `benchmarks/speed/replacements.py` measures how much time.
"""

from typing import Any

from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_SHARED = "sdpa_shared_by_beams"


def share_sources_between_beams(model: nn.Module) -> bool:
    """Switch the model to the shared attention. Returns False for one with attention of its own kind, such as LED."""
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
        # transformers would read the mask to see whether it can be left out, which makes the host wait for the GPU.
        options |= {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
    return sdpa_mask(*sizes, attention_mask=attention_mask, **options)


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    beams = len(query) // len(key)
    if beams == 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    # Each beam has one new token, so an example's beams can attend together as if they were the tokens of one row.
    query = query[:, :, 0].unflatten(0, (-1, beams)).transpose(1, 2)
    mask = None if attention_mask is None else attention_mask[::beams]
    output, _ = sdpa_attention_forward(module, query, key, value, mask, **options | {"is_causal": False})
    return output.flatten(0, 1)[:, None], None
