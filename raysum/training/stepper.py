"""One update: this rank's share of the global batch, with losses divided by global counts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from raysum.config.model import Limits
from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.models.task import Task
from raysum.training.engines import start_engine
from raysum.training.engines.base import EngineState
from raysum.training.engines.optimizer import rate_factor
from raysum.training.examples import Examples
from raysum.training.feed import Feed
from raysum.training.ranks import Ranks


@dataclass(frozen=True)
class StepResult:
    losses: Tensor
    """This rank's share of each term's mean. It stays on the device, so that a step never waits for the host."""
    tokens: int


class Stepper:
    def __init__(self, task: Task, model: nn.Module, examples: Examples, config: TrainConfig, ranks: Ranks) -> None:
        self.config = config
        self.ranks = ranks
        self.feed = Feed(task, examples, config, ranks)
        self.terms = list(task.loss_weights())
        self.weights = torch.tensor(list(task.loss_weights().values()), device=ranks.device)
        self._probe = self._on_device(task.collate([examples[int(examples.sizes.argmin())]], None).inputs)
        _freeze_unused(model.to(ranks.device).train(), self._probe)
        if config.activation_checkpointing:
            if not hasattr(model, "checkpoint_activations"):
                raise UsageError(f"activation_checkpointing: {config.model.task!r} can't recompute its activations")
            model.checkpoint_activations()  # type: ignore[operator]
        self.engine = start_engine(model, config, ranks)

    def restore(self, state: EngineState) -> None:
        self.engine.restore(state, self._probe, self.config.accumulation)

    def _on_device(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: values.to(self.ranks.device, non_blocking=True) for name, values in inputs.items()}

    def take(self, step: int, limits: Limits | None) -> StepResult:
        """Steps are numbered from 1."""
        config, ranks = self.config, self.ranks
        share = self.feed.share(step, limits)
        counts = ranks.total(share.counts).clamp(min=1)

        def means(sums: dict[str, Tensor]) -> Tensor:
            return torch.stack([sums[term] for term in self.terms]) / counts

        # Seeded by the step, so that a resumed run draws the same dropout masks.
        torch.manual_seed(int(np.random.SeedSequence([config.seed, step, ranks.rank]).generate_state(1)[0]))
        self.engine.set_rate(rate_factor(config.optimizer, step, config.max_steps))
        losses = torch.zeros_like(counts)
        for inputs in share.micro_batches:
            last = inputs is share.micro_batches[-1]
            sums = self.engine.accumulate(
                self._on_device(inputs), lambda sums: (means(sums) * self.weights).sum(), last
            )
            losses += means(sums).detach()
        return StepResult(losses, share.tokens)


def _freeze_unused(model: nn.Module, inputs: dict[str, Tensor]) -> None:
    """Pretrained models carry parts that we never call, such as BERT's pooler. DDP and ZeRO would wait for them."""
    torch.stack(list(model(**inputs).values())).sum().backward()
    for parameter in model.parameters():
        parameter.requires_grad_(parameter.grad is not None)
    model.zero_grad()
