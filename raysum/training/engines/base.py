"""What the loop needs of an engine."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn, optim

from raysum.config.training import TrainConfig
from raysum.training.engines.optimizer import SLOTS
from raysum.training.ranks import Ranks

WEIGHTS = "weights"

Objective = Callable[[dict[str, Tensor]], Tensor]
"""From the model's loss sums to this micro-batch's share of the step's loss."""


class Key(NamedTuple):
    """Names a float32 tensor in the same way for any engine, ZeRO stage and number of workers."""

    slot: str
    """The weights themselves, or one of the tensors that the optimizer keeps for each parameter."""
    parameter: str


@dataclass(frozen=True)
class Counters:
    """An engine's state apart from its tensors."""

    updates: int
    loss_scaler: dict[str, Any]


class Engine(ABC):
    optimizer: optim.Optimizer
    most_gathered: float = math.inf
    """How many weights a rank may hold whole at a time."""

    def __init__(self, model: nn.Module, config: TrainConfig, ranks: Ranks) -> None:
        self.ranks = ranks
        self.precision = config.precision
        if self.precision == "auto":
            fast = ranks.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
            self.precision = "bf16" if fast else "fp32"
        self.slots = SLOTS[config.optimizer.name]
        self.parameters = {name: p for name, p in model.to(ranks.device).named_parameters() if p.requires_grad}
        # These are noted now, because ZeRO 3 is about to empty the parameters.
        self.shapes = {name: parameter.shape for name, parameter in self.parameters.items()}

    @abstractmethod
    def accumulate(self, inputs: dict[str, Tensor], objective: Objective, last: bool) -> dict[str, Tensor]:
        """Run one micro-batch forward and backward. After the last, update on the gradient summed over all ranks."""

    @abstractmethod
    def _loss_scaler(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore_loss_scaler(self, state: dict[str, Any]) -> None: ...

    def set_rate(self, factor: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * factor

    def counters(self) -> Counters:
        updates = max((int(state["step"]) for state in self.optimizer.state.values() if "step" in state), default=0)
        return Counters(updates, self._loss_scaler())

    def keys(self) -> list[Key]:
        # fp16 skips updates until it has found its loss scale, and before the first update the optimizer has no slots.
        slots = (WEIGHTS, *(self.slots if self.counters().updates else ()))
        return [Key(slot, name) for slot in slots for name in self.parameters]

    def is_sharded(self, slot: str) -> bool:
        """If so, every rank must call `whole` for the same key at the same time."""
        return False

    def whole(self, key: Key) -> Tensor:
        return self._tensor(self.parameters[key.parameter], key.slot)

    def _tensor(self, parameter: Tensor, slot: str) -> Tensor:
        return parameter.data if slot == WEIGHTS else self.optimizer.state[parameter][slot]

    def _write(self, key: Key, value: Tensor) -> None:
        self.whole(key).copy_(value)

    def restore(self, counters: Counters, tensors: Iterable[tuple[Key, Tensor]], inputs: dict[str, Tensor]) -> None:
        """The model was given the stored weights before the engine started. `inputs` is any micro-batch."""
        if counters.updates:
            # An optimizer creates its slots at its first update, so we first make one that changes nothing.
            self.set_rate(0.0)
            self.accumulate(inputs, no_loss, last=True)
            for entry in self.optimizer.state.values():
                if "step" in entry:
                    entry["step"].fill_(counters.updates)
        for key, value in tensors:
            self._write(key, value.to(self.ranks.device))
        self._restore_loss_scaler(counters.loss_scaler)


def no_loss(sums: dict[str, Tensor]) -> Tensor:
    """An objective that gives every parameter a gradient of zero."""
    first, *others = sums.values()
    return sum(others, first) * 0.0
