"""One update: this rank's share of the global batch, with losses divided by global counts."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from raysum.config.model import Limits
from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.models.task import Task
from raysum.training.engines.base import no_loss
from raysum.training.engines.ddp import DdpEngine
from raysum.training.engines.gathering import Skeleton
from raysum.training.engines.optimizer import rate_factor
from raysum.training.engines.zero import DeepSpeedEngine
from raysum.training.examples import Examples
from raysum.training.ranks import Ranks
from raysum.training.sampler import Sampler, micro_batches


@dataclass(frozen=True)
class Share:
    micro_batches: list[dict[str, Tensor]]
    idle_turns: int
    """How many more micro-batches the busiest rank has. This one must take part in them too."""
    counts: Tensor
    """For each loss term, how many items the micro-batches' sums run over."""
    tokens: int


class Feed:
    """This rank's micro-batches for each step. For a GPU they are made a step ahead, in pinned memory."""

    def __init__(self, task: Task, examples: Examples, config: TrainConfig, ranks: Ranks) -> None:
        self.sampler = Sampler(examples.sizes, config.batch_size, config.seed)
        self._task = task
        self._examples = examples
        self._config = config
        self._ranks = ranks
        # A CPU worker has no idle core to work ahead on.
        self._thread = None if ranks.device.type == "cpu" else ThreadPoolExecutor(1, "raysum-feed")
        self._ahead: dict[tuple[int, Limits | None], Future[Share]] = {}

    def share(self, step: int, limits: Limits | None) -> Share:
        """The tensors are still in the host's memory. Steps are numbered from 1."""
        if self._thread is None:
            return self._collate(step, limits)
        # The key has the limits in it, because a share made ahead is of no use if a truncation stage has just ended.
        wanted = self._ahead.get((step, limits)) or self._thread.submit(self._pinned_share, step, limits)
        self._ahead = {(step + 1, limits): self._thread.submit(self._pinned_share, step + 1, limits)}
        return wanted.result()

    def _collate(self, step: int, limits: Limits | None) -> Share:
        config, batch = self._config, self.sampler.batch(step - 1)
        parts = micro_batches(
            batch, self._examples.sizes, self._ranks.count, config.accumulation, config.micro_batch_tokens
        )[self._ranks.rank]
        batches = [self._task.collate([self._examples[index] for index in part], limits) for part in parts if len(part)]
        counts = [sum(batch.counts[term] for batch in batches) for term in self._task.loss_weights()]
        tokens = sum(batch.tokens for batch in batches)
        inputs = [batch.inputs for batch in batches]
        return Share(inputs, len(parts) - len(batches), torch.tensor(counts, dtype=torch.float32), tokens)

    def _pinned_share(self, step: int, limits: Limits | None) -> Share:
        share, device = self._collate(step, limits), self._ranks.device
        pinned = [{name: _pinned(x, device) for name, x in inputs.items()} for inputs in share.micro_batches]
        return Share(pinned, share.idle_turns, _pinned(share.counts, device), share.tokens)


def _pinned(values: Tensor, device: torch.device) -> Tensor:
    # A new thread's current GPU is the first one, and pinning would take memory there instead of on this rank's.
    with torch.cuda.device(device):
        return values.pin_memory()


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
        self.probe = self._on_device(task.collate([examples[int(examples.sizes.argmin())]], None).inputs)
        _freeze_unused(model.to(ranks.device).train(), self.probe)
        self.skeleton = Skeleton(model)
        if config.activation_checkpointing:
            if not hasattr(model, "checkpoint_activations"):
                raise UsageError(f"activation_checkpointing: {config.model.task!r} can't recompute its activations")
            model.checkpoint_activations()  # type: ignore[operator]
        self.engine = (DdpEngine if config.engine == "ddp" else DeepSpeedEngine)(model, config, ranks)

    def _on_device(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: values.to(self.ranks.device, non_blocking=True) for name, values in inputs.items()}

    def take(self, step: int, limits: Limits | None) -> StepResult:
        """Steps are numbered from 1."""
        config, ranks = self.config, self.ranks
        share = self.feed.share(step, limits)
        counts = ranks.total(share.counts).clamp(min=1)

        def means(sums: dict[str, Tensor]) -> Tensor:
            return torch.stack([sums[term] for term in self.terms]) / counts

        # The seed comes from the step, so that a resumed run draws the same dropout masks.
        torch.manual_seed(int(np.random.SeedSequence([config.seed, step, ranks.rank]).generate_state(1)[0]))
        self.engine.set_rate(rate_factor(config.optimizer, step, config.max_steps))
        losses = torch.zeros_like(counts)
        for _ in range(share.idle_turns):
            self.engine.accumulate(self.probe, no_loss, last=False)
        for inputs in share.micro_batches:
            last = inputs is share.micro_batches[-1]
            sums = self.engine.accumulate(
                self._on_device(inputs), lambda sums: (means(sums) * self.weights).sum(), last
            )
            losses += means(sums).detach()
        return StepResult(losses, share.tokens)


def _freeze_unused(model: nn.Module, inputs: dict[str, Tensor]) -> None:
    """Pretrained models carry parts that we never call, such as BERT's pooler. DDP and ZeRO would wait for them."""
    used = set()

    def note(parameter: Tensor) -> None:
        used.add(parameter)
        # A whole model's gradients would take as much memory as its weights.
        parameter.grad = None

    hooks = [p.register_post_accumulate_grad_hook(note) for p in model.parameters() if p.requires_grad]
    no_loss(model(**inputs)).backward()
    for hook in hooks:
        hook.remove()
    for parameter in model.parameters():
        parameter.requires_grad_(parameter in used)
