"""A few steps of a run, a validation and a checkpoint, to learn what the whole run would need."""

import math
import resource
import sys
import time
from collections.abc import Callable

import torch

from raysum.training.events import Outcome, Rehearsed
from raysum.training.loop import Loop

_TIMED_STEPS = 5
_VAL_PAPERS_A_RANK = 4


class Rehearsal(Loop):
    """Its config's output must be a folder that can be thrown away."""

    def run(self) -> Outcome:
        config, sampler = self.config, self.stepper.feed.sampler
        # The first step creates the optimizer's state, which the largest batch must fit beside.
        self.stepper.take(1, None)
        largest = sampler.largest_step(config.max_steps) + 1
        tokens = sum(self.ranks.gather(self.stepper.take(largest, None).tokens))
        steps = range(1, min(_TIMED_STEPS, config.max_steps) + 1)
        step_seconds = self._seconds(lambda: [self.stepper.take(step, None) for step in steps]) / len(steps)

        all_papers = max(self.ranks.gather(len(self.val_papers)))
        self.val_papers = dict(list(self.val_papers.items())[:_VAL_PAPERS_A_RANK])
        validation_seconds = self._seconds(self.validate) * max(all_papers / _VAL_PAPERS_A_RANK, 1)
        checkpoint_seconds = self._seconds(self.checkpoint)

        taken = min(config.max_steps, 60 * (config.max_minutes or math.inf) / step_seconds)
        pauses = math.ceil(taken / config.validation.every) * validation_seconds
        pauses += math.ceil(taken / config.checkpoint.every) * checkpoint_seconds
        found = Rehearsed(
            parameters=sum(shape.numel() for shape in self.stepper.engine.shapes.values()),
            precision=self.stepper.engine.precision,
            epochs=taken / sampler.steps_per_epoch,
            largest_batch_tokens=tokens,
            peak_bytes=max(self.ranks.gather(peak_memory(self.ranks.device))),
            gpu_bytes=torch.cuda.mem_get_info(self.ranks.device)[1] if self.ranks.device.type == "cuda" else None,
            step_seconds=step_seconds,
            total_seconds=taken * step_seconds + pauses,
        )
        return Outcome("finished", 0, rehearsed=found)

    def _seconds(self, action: Callable[[], object]) -> float:
        # Reading a sum over all ranks waits for the slowest of them, and for the work that is queued on its GPU.
        self.ranks.total(torch.zeros(1)).item()
        start = time.perf_counter()
        action()
        self.ranks.total(torch.zeros(1)).item()
        return time.perf_counter() - start


def peak_memory(device: torch.device) -> int:
    """The most bytes that this process has held on the device."""
    if device.type == "cuda":
        return torch.cuda.max_memory_reserved(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
