"""Using a sharded model, or saving it, while no rank holds the whole of it.

A whole tensor can only be put together by all ranks at once. But each rank validates other papers and saves other
tensors, so they need different ones at different times. They therefore meet in rounds: each says which tensor it wants
next, all of those are gathered, and each rank keeps only its own. A rank that has finished goes on helping the others.
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, nn

from raysum.training.engines.base import WEIGHTS, Engine, Key

T = TypeVar("T")
Fetch = Callable[[Key], Tensor]


def with_whole_tensors(engine: Engine, action: Callable[[Fetch], T]) -> T:
    """Run `action` on every rank, with a function that gives it any of the engine's tensors whole."""
    ranks, keys = engine.ranks, engine.keys()
    numbers = {key: number for number, key in enumerate(keys, 1)}

    def meet(wanted: int) -> tuple[Tensor | None, bool]:
        """One round, in which 0 asks for nothing. Also returns whether any rank still wanted something."""
        asked = torch.zeros(ranks.count, dtype=torch.int64)
        asked[ranks.rank] = wanted
        own, pending = None, sorted(set(ranks.total(asked).tolist()) - {0})
        for number in pending:
            whole = engine.whole(keys[number - 1])
            own = whole if number == wanted else own
        return own, bool(pending)

    def fetch(key: Key) -> Any:
        return meet(numbers[key])[0] if engine.is_sharded(key.slot) else engine.whole(key)

    def attempt() -> T:
        try:
            return action(fetch)
        finally:
            while meet(0)[1]:
                pass

    return ranks.on_each(attempt)


class Deferred(nn.Parameter):
    """Stands for a float32 tensor, which is fetched for each operation that needs its values and then let go."""

    _DESCRIPTIONS = frozenset({"dtype", "device", "shape", "ndim", "requires_grad", "is_cuda", "size", "dim", "numel"})
    outline: Tensor
    fetch: Callable[[], Tensor]

    @classmethod
    def of(cls, shape: torch.Size, device: torch.device, fetch: Callable[[], Tensor]) -> Self:
        deferred = cls(_outline(shape, device), requires_grad=False)
        deferred.outline, deferred.fetch = _outline(shape, device), fetch
        return deferred

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # Reading an attribute such as `dtype` arrives here as a call of that attribute's `__get__`.
        name = getattr(function.__self__ if function.__name__ == "__get__" else function, "__name__", "")

        def real(value: Any) -> Any:
            if isinstance(value, Deferred):
                return value.outline if name in cls._DESCRIPTIONS else value.fetch()
            return type(value)(map(real, value)) if type(value) in (list, tuple) else value

        return function(*real(args), **{key: real(value) for key, value in (kwargs or {}).items()})


def _outline(shape: torch.Size, device: torch.device) -> Tensor:
    """A tensor of this shape that takes the memory of one number."""
    return torch.zeros((), dtype=torch.float32, device=device).expand(shape)


class Skeleton:
    """A float32 model without its trained weights. It is made before an engine wraps, casts or shards the real one."""

    def __init__(self, model: nn.Module) -> None:
        trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._model = _copy_with(
            model, {name: nn.Parameter(_outline(p.shape, p.device)) for name, p in trained.items()}
        )

    def filled(self, engine: Engine, fetch: Fetch) -> nn.Module:
        """The model with the engine's present weights, in eval mode. Weights that are whole already aren't copied."""
        weights: dict[str, nn.Parameter] = {}
        room = engine.most_gathered
        # The smallest are kept, because each fetch has a fixed cost and so they are the dearest to fetch again.
        for name, shape in sorted(engine.shapes.items(), key=lambda item: item[1].numel()):
            room -= shape.numel()
            key = Key(WEIGHTS, name)
            if room >= 0:
                weights[name] = nn.Parameter(fetch(key), requires_grad=False)
            else:
                weights[name] = Deferred.of(shape, engine.ranks.device, partial(fetch, key))
        return _copy_with(self._model, weights).eval()


def _copy_with(model: nn.Module, parameters: dict[str, nn.Parameter]) -> nn.Module:
    # deepcopy takes what is in its memo as already copied. That also keeps tied parameters tied.
    return copy.deepcopy(model, {id(model.get_parameter(name)): value for name, value in parameters.items()})
