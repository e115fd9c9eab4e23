"""This rank's micro-batches for each step. For a GPU they are made a step ahead, in pinned memory."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import torch
from torch import Tensor

from raysum.config.model import Limits
from raysum.config.training import TrainConfig
from raysum.models.task import Task
from raysum.training.examples import Examples
from raysum.training.ranks import Ranks
from raysum.training.sampler import Sampler, micro_batches


@dataclass(frozen=True)
class Share:
    micro_batches: list[dict[str, Tensor]]
    counts: Tensor
    """For each loss term, how many items the micro-batches' sums run over."""
    tokens: int


class Feed:
    def __init__(self, task: Task, examples: Examples, config: TrainConfig, ranks: Ranks) -> None:
        self.sampler = Sampler(examples.sizes, config.batch_size, config.seed)
        self._task = task
        self._examples = examples
        self._accumulation = config.accumulation
        self._ranks = ranks
        # A CPU worker has no idle core to work ahead on.
        self._thread = None if ranks.device.type == "cpu" else ThreadPoolExecutor(1, "raysum-feed")
        self._ahead: dict[tuple[int, Limits | None], Future[Share]] = {}

    def share(self, step: int, limits: Limits | None) -> Share:
        """On the host. Steps are numbered from 1."""
        if self._thread is None:
            return self._collate(step, limits)
        # What was made ahead is of no use when a truncation stage has just ended.
        wanted = self._ahead.get((step, limits)) or self._thread.submit(self._pinned_share, step, limits)
        self._ahead = {(step + 1, limits): self._thread.submit(self._pinned_share, step + 1, limits)}
        return wanted.result()

    def _collate(self, step: int, limits: Limits | None) -> Share:
        parts = micro_batches(self.sampler.batch(step - 1), self._ranks.rank, self._ranks.count, self._accumulation)
        batches = [self._task.collate([self._examples[index] for index in part], limits) for part in parts]
        counts = [sum(batch.counts[term] for batch in batches) for term in self._task.loss_weights()]
        tokens = sum(batch.tokens for batch in batches)
        return Share([batch.inputs for batch in batches], torch.tensor(counts, dtype=torch.float32), tokens)

    def _pinned_share(self, step: int, limits: Limits | None) -> Share:
        share, device = self._collate(step, limits), self._ranks.device
        pinned = [{name: _pinned(x, device) for name, x in inputs.items()} for inputs in share.micro_batches]
        return Share(pinned, _pinned(share.counts, device), share.tokens)


def _pinned(values: Tensor, device: torch.device) -> Tensor:
    # A new thread starts on the first GPU, and pinning would open a context there.
    with torch.cuda.device(device):
        return values.pin_memory()
