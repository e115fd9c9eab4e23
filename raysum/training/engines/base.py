"""What the loop needs of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn, optim

from raysum.config.training import TrainConfig
from raysum.training.engines.optimizer import SLOTS
from raysum.training.ranks import Ranks

WEIGHTS = "weights"

Objective = Callable[[dict[str, Tensor]], Tensor]
"""From the model's loss sums to this micro-batch's share of the step's loss."""


@dataclass(frozen=True)
class EngineState:
    """Whole float32 tensors by parameter name: the same for any engine, ZeRO stage and number of workers."""

    tensors: dict[str, Tensor]
    """Named `weights/<parameter>` and `<optimizer slot>/<parameter>`."""
    updates: int
    loss_scaler: dict[str, Any]


class Engine(ABC):
    optimizer: optim.Optimizer

    def __init__(self, model: nn.Module, config: TrainConfig, ranks: Ranks) -> None:
        self.ranks = ranks
        self.precision = config.precision
        if self.precision == "auto":
            fast = ranks.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
            self.precision = "bf16" if fast else "fp32"
        self.slots = SLOTS[config.optimizer.name]
        self.parameters = {name: p for name, p in model.to(ranks.device).named_parameters() if p.requires_grad}

    @abstractmethod
    def accumulate(self, inputs: dict[str, Tensor], objective: Objective, last: bool) -> dict[str, Tensor]:
        """Run one micro-batch forward and backward. After the last, update on the gradient summed over all ranks."""

    def _read(self, parameter: Tensor, slot: str) -> Tensor:
        """A slot is the weights themselves, or one of the tensors that the optimizer keeps for each parameter."""
        return parameter.data if slot == WEIGHTS else self.optimizer.state[parameter][slot]

    def _write(self, parameter: Tensor, slot: str, value: Tensor) -> None:
        self._read(parameter, slot).copy_(value)

    @abstractmethod
    def _loss_scaler(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore_loss_scaler(self, state: dict[str, Any]) -> None: ...

    def set_rate(self, factor: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * factor

    def weights(self) -> dict[str, Tensor]:
        """Every rank must call this, because ZeRO gathers the pieces from all of them. Each gets the whole weights."""
        return {name: self._read(p, WEIGHTS).detach().to("cpu", copy=True) for name, p in self.parameters.items()}

    def state(self) -> EngineState:
        """Every rank must call this too, but only the first keeps the tensors."""
        updates = max((int(state["step"]) for state in self.optimizer.state.values() if "step" in state), default=0)
        tensors = {}
        # fp16 skips updates until it has found its loss scale, and before the first update the optimizer has no slots.
        for slot in (WEIGHTS, *(self.slots if updates else ())):
            for name, parameter in self.parameters.items():
                value = self._read(parameter, slot)
                if self.ranks.is_first:
                    tensors[f"{slot}/{name}"] = value.detach().to("cpu", copy=True).contiguous()
        return EngineState(tensors, updates, self._loss_scaler())

    def restore(self, state: EngineState, inputs: dict[str, Tensor], accumulation: int) -> None:
        """The model was given the stored weights before the engine started. `inputs` is any micro-batch."""
        if state.updates:
            # An optimizer creates its slots at its first update, so we first make one that changes nothing.
            self.set_rate(0.0)
            for index in range(accumulation):
                self.accumulate(inputs, _nothing, last=index == accumulation - 1)
            for entry in self.optimizer.state.values():
                if "step" in entry:
                    entry["step"].fill_(state.updates)
        for key, value in state.tensors.items():
            slot, _, name = key.partition("/")
            self._write(self.parameters[name], slot, value.to(self.ranks.device))
        self._restore_loss_scaler(state.loss_scaler)


def _nothing(sums: dict[str, Tensor]) -> Tensor:
    first, *others = sums.values()
    return sum(others, first) * 0.0
