"""Additive attention with coverage, for a decoder that attends once a step.

The scores are `v . tanh(keys + query + coverage * w)`. Left to autograd, every step keeps that (batch, source, size)
tensor, and its backward pass allocates three more; that is most of a pointer-generator's time and memory. So the
backward pass is written by hand. All steps compute the tensor in one small buffer, and compute it again when its
gradient is needed. The gradients of the keys, `v` and `w`, to which every step contributes, are summed in place.

On a CPU the sigmoid is several times faster than tanh. Since tanh(x) = 2 sigmoid(2x) - 1, and the softmax ignores a
constant, the same scores are `2v . sigmoid(2 keys + 2 query + coverage * 2w)`: `Memory` holds those doubled values.
"""

from collections.abc import Iterator
from math import inf
from typing import Any

import torch
from torch import Tensor

# How many elements are worked on at a time. A CPU is fastest when they fit in its cache.
_CPU_CHUNK = 2**19
_GPU_CHUNK = 2**27


class Memory:
    """The encoded sources of a batch, in float32 and outside autograd."""

    def __init__(self, keys: Tensor, values: Tensor, mask: Tensor, v: Tensor, w: Tensor | None) -> None:
        self.keys, self.values, self.mask = 2 * keys.detach().float(), values.detach().float(), mask
        self.v = 2 * v.detach().float()
        self.w = None if w is None else 2 * w.detach().float()
        self._buffer = self.keys.new_empty(0)

    def keep(self, rows: Tensor) -> None:
        self.keys, self.values, self.mask = self.keys[rows], self.values[rows], self.mask[rows]

    def attend(self, query: Tensor, coverage: Tensor) -> tuple[Tensor, Tensor]:
        """Attention (rows, beams, source) and context (rows, beams, size) for the first `len(query)` rows."""
        scores = torch.cat([features @ self.v for _, features in self.features(query, coverage)])
        attention = scores.masked_fill_(~self.mask[: len(query), None], -inf).softmax(dim=2)
        return attention, attention @ self.values[: len(query)]

    def features(self, query: Tensor, coverage: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Yield the sigmoid of a few rows at a time, as (rows, beams, source, size).

        All chunks share one buffer, so each must be used before the next is asked for.
        """
        query = 2 * query
        shape = (query.size(1), *self.keys.shape[1:])
        row_size = shape[0] * shape[1] * shape[2]
        count = min(len(query), max(1, (_CPU_CHUNK if query.is_cpu else _GPU_CHUNK) // row_size))
        if len(self._buffer) < count * row_size:
            self._buffer = self.keys.new_empty(count * row_size)
        for start in range(0, len(query), count):
            rows = slice(start, min(start + count, len(query)))
            features = self._buffer[: (rows.stop - start) * row_size].view(-1, *shape)
            torch.add(self.keys[rows, None], query[rows, :, None], out=features)
            if self.w is not None:
                features.addcmul_(coverage[rows, :, :, None], self.w)
            yield rows, features.sigmoid_()


class Attention:
    """`Memory.attend` with gradients, for one beam."""

    def __init__(self, keys: Tensor, values: Tensor, mask: Tensor, v: Tensor, w: Tensor | None) -> None:
        self._tape = _Tape(Memory(keys, values, mask, v, w))
        self._link = _Shared.apply(self._tape, keys.float(), values.float(), v.float(), w if w is None else w.float())

    def attend(self, query: Tensor, coverage: Tensor) -> tuple[Tensor, Tensor]:
        return _Step.apply(self._tape, self._link, query, coverage)


class _Tape:
    """Where the steps' backward passes leave their shares of the gradients of the keys, the values, v and w."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        # These sums leave out the factors that are the same at every step, v and 2. `_Shared` applies them once.
        self.keys = torch.zeros_like(memory.keys)
        self.v, self.w = torch.zeros_like(memory.v), torch.zeros_like(memory.v)
        self.attentions: list[Tensor] = []
        self.contexts: list[Tensor] = []


class _Shared(torch.autograd.Function):
    """Hands the gradients that the steps have summed on the tape back to autograd.

    Its output is a dummy that every step takes as an input. That makes autograd run its backward pass after all of
    theirs, when the sums are complete.
    """

    @staticmethod
    def forward(ctx: Any, tape: _Tape, keys: Tensor, values: Tensor, v: Tensor, w: Tensor | None) -> Tensor:
        ctx.tape = tape
        return keys.new_zeros(())

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor | None, ...]:
        tape, memory = ctx.tape, ctx.tape.memory
        del ctx.tape
        attentions, contexts = (stack_steps(steps, len(memory.keys)) for steps in (tape.attentions, tape.contexts))
        w = None if memory.w is None else tape.w * 2 * memory.v
        return None, tape.keys.mul_(2 * memory.v), attentions.mT @ contexts, 2 * tape.v, w


class _Step(torch.autograd.Function):
    """One step of attention. Its backward pass returns the gradients of the query and coverage, and tapes the rest."""

    @staticmethod
    def forward(ctx: Any, tape: _Tape, link: Tensor, query: Tensor, coverage: Tensor) -> tuple[Tensor, Tensor]:
        attention, context = tape.memory.attend(query, coverage)
        ctx.tape = tape
        ctx.save_for_backward(query, coverage, attention)
        return attention, context

    @staticmethod
    def backward(ctx: Any, d_attention: Tensor, d_context: Tensor) -> tuple[Tensor | None, ...]:
        tape, memory = ctx.tape, ctx.tape.memory
        del ctx.tape
        query, coverage, attention = ctx.saved_tensors
        tape.attentions.append(attention.detach())
        tape.contexts.append(d_context)
        d_attention = d_attention + d_context @ memory.values[: len(query)].mT
        d_scores = attention * (d_attention - (attention * d_attention).sum(dim=2, keepdim=True))
        d_query = torch.empty_like(query)
        d_coverage = torch.empty_like(coverage)
        for rows, features in memory.features(query, coverage):
            flat = features.flatten(0, 2)
            tape.v.addmv_(flat.T, d_scores[rows].flatten())
            # From here on the buffer holds the gradient before the sigmoid, without the factor v.
            torch.ops.aten.sigmoid_backward(d_scores[rows, :, :, None], features, grad_input=features)
            tape.keys[rows].add_(features[:, 0])
            torch.sum(features, dim=2, out=d_query[rows])
            if memory.w is not None:
                tape.w.addmv_(flat.T, coverage[rows].flatten())
                d_coverage[rows] = features @ (memory.v * memory.w)
        return None, query.new_zeros(()), d_query * (2 * memory.v), None if memory.w is None else d_coverage


def stack_steps(steps: list[Tensor], rows: int) -> Tensor:
    """Steps of shape (some rows, 1, size) as (rows, steps, size), with zeros where a row had finished."""
    return torch.cat([torch.nn.functional.pad(step, (0, 0, 0, 0, 0, rows - len(step))) for step in steps], dim=1)
