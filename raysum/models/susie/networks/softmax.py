"""Cross-entropy over a large vocabulary, in a third of the memory.

Left to autograd, the log-probabilities and two gradients of their size exist at once. Here only the logits are kept,
and the backward pass overwrites them with their gradient.
"""

from typing import Any

import torch
from torch import Tensor

# How many elements are worked on at a time. A CPU is fastest when they fit in its cache.
_CPU_CHUNK = 2**17
_GPU_CHUNK = 2**24


def wanted_log_probs(logits: Tensor, wanted: Tensor) -> Tensor:
    """The float32 log-probability of each row's wanted word.

    The backward pass overwrites `logits`, so nothing else may need them.
    """
    return _Wanted.apply(logits, wanted)


def _chunks(logits: Tensor, *others: Tensor) -> "zip[tuple[Tensor, ...]]":
    rows = max(1, (_CPU_CHUNK if logits.is_cpu else _GPU_CHUNK) // logits.size(1))
    return zip(*(part.split(rows) for part in (logits, *others)), strict=True)


class _Wanted(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, wanted: Tensor) -> Tensor:
        ctx.save_for_backward(logits, wanted)
        chunks = _chunks(logits, wanted[:, None])
        return torch.cat([chunk.float().log_softmax(dim=1).gather(1, ids) for chunk, ids in chunks]).flatten()

    @staticmethod
    def backward(ctx: Any, d_wanted: Tensor) -> tuple[Tensor, None]:
        logits, wanted = (saved.detach() for saved in ctx.saved_tensors)
        for chunk, ids, gradient in _chunks(logits, wanted[:, None], d_wanted[:, None]):
            chunk.copy_(chunk.float().softmax(dim=1).mul_(-gradient).scatter_add_(1, ids, gradient))
        return logits, None
