"""The arithmetic that a model needs, and the rate at which a device can do it."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import torch
from torch import Tensor

# The backward pass does two products for each of the forward pass's.
_PASSES = 3


def clock(device: torch.device) -> float:
    """Wall seconds, once the device has caught up."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return perf_counter()


def matmul_rate(device: torch.device, dtype: torch.dtype) -> float:
    """The FLOPs a second of a large matrix product, which is about the most that any model could reach."""
    size, repeats = (8192, 20) if device.type == "cuda" else (512, 3)
    left, right = torch.randn(2, size, size, device=device, dtype=dtype)
    torch.mm(left, right)
    started = clock(device)
    for _ in range(repeats):
        torch.mm(left, right)
    return repeats * 2 * size**3 / (clock(device) - started)


def _layer(length: int, width: int, feed_forward: int) -> int:
    """A Transformer layer's four projections, its feed-forward block and attention's two products."""
    return 2 * length * width * (4 * width + 2 * feed_forward + 2 * length)


def training_flops(model: Any, settings: Any, inputs: Mapping[str, Tensor]) -> int:
    """The FLOPs of the matrix products in training on one example. Padding and recomputation don't count."""
    sizes = model.pretrained.config
    if not sizes.is_encoder_decoder:
        width, windows = sizes.hidden_size, inputs["attended"].sum(dim=1).tolist()
        encoder = sizes.num_hidden_layers * sum(_layer(length, width, sizes.intermediate_size) for length in windows)
        return _PASSES * (encoder + settings.layers * _layer(inputs["present"].numel(), width, settings.feed_forward))
    width, source, target = sizes.d_model, inputs["source"].size(1), inputs["target"].size(1) + len(model.prompt) - 1
    encoder = sizes.encoder_layers * _layer(source, width, sizes.encoder_ffn_dim)
    cross_attention = 4 * width * (width * (source + target) + source * target)
    decoder = sizes.decoder_layers * (_layer(target, width, sizes.decoder_ffn_dim) + cross_attention)
    return _PASSES * (encoder + decoder + 2 * target * width * sizes.vocab_size)
