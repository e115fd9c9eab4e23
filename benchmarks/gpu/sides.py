"""Ways to train the same network on the same examples: raysum's loop, a bare one, and Hugging Face's Trainer.

Each takes `max_steps` steps, and is timed from the end of the first `tracking.every`.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.gpu.flops import clock, training_flops
from benchmarks.gpu.runs import run_loop
from raysum import plugins
from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.models.task import Batch, Example, Setup, Task
from raysum.training.events import Event, Progress

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Measured:
    tokens_per_second: float
    peak_bytes: int | None
    """The most that tensors held on the GPU. None on a CPU."""
    loss: float
    """The mean over the timed steps."""


def _measured(device: torch.device, tokens: float, seconds: float, loss: float) -> Measured:
    return Measured(tokens / seconds, torch.cuda.max_memory_allocated(device) if device.type == "cuda" else None, loss)


def start_of(config: TrainConfig) -> tuple[Task, nn.Module, list[Example]]:
    """The task, the initial weights and the examples that raysum's loop would have."""
    papers = partial(Corpus.open(config.corpus).papers, "train", config.train_papers)
    torch.manual_seed(config.seed)
    task, model = plugins.load(plugins.TASKS, config.model.task).create(config.model, Setup(papers, _no_other_model))
    return task, model.train(), [example for paper in papers() for example in task.examples(paper)]


def _no_other_model(name: str) -> Any:
    raise ValueError(f"the kit starts from no trained model, such as {name}")


def model_sizes(_: torch.device, config: TrainConfig) -> tuple[int, float]:
    """The number of parameters, and the mean FLOPs of training on a token."""
    task, model, examples = start_of(config)
    alone = [task.collate([example], None) for example in examples]
    flops = sum(training_flops(model, config.model, batch.inputs) for batch in alone)
    return sum(weight.numel() for weight in model.parameters()), flops / sum(batch.tokens for batch in alone)


def _plan(task: Task, examples: list[Example], config: TrainConfig) -> list[list[Example]]:
    """Each step's examples. Like raysum's, a batch holds examples of like size, so that no side pads more."""
    ordered, size = sorted(examples, key=task.example_size), config.batch_size
    batches = [ordered[start : start + size] for start in range(0, len(ordered) - size + 1, size)]
    order = np.resize(np.random.default_rng(config.seed).permutation(len(batches)), config.max_steps)
    return [batches[index] for index in order]


def _loss(task: Task, sums: dict[str, Tensor], counts: dict[str, int]) -> Tensor:
    return torch.stack([sums[term] * (weight / counts[term]) for term, weight in task.loss_weights().items()]).sum()


class _Timed(BaseException):
    """Leaves the loop before its last validation and checkpoint, which no other side has."""


def raysum_loop(engine: str, device: torch.device, config: TrainConfig) -> Measured:
    reports: list[tuple[float, dict[str, float]]] = []

    def report(event: Event) -> bool:
        if isinstance(event, Progress):
            reports.append((clock(device), event.metrics))
            if event.step == config.max_steps:
                raise _Timed
        return False

    with suppress(_Timed):
        run_loop(device, config.model_copy(update={"engine": engine}), report)
    timed = [metrics for _, metrics in reports[1:]]
    examples_per_report = config.tracking.every * config.batch_size
    tokens = sum(m["speed/tokens_per_second"] / m["speed/examples_per_second"] * examples_per_report for m in timed)
    return _measured(device, tokens, reports[-1][0] - reports[0][0], sum(m["train/loss"] for m in timed) / len(timed))


def bare_loop(device: torch.device, config: TrainConfig) -> Measured:
    """Nothing but the updates: the batches are on the device beforehand."""
    task, model, examples = start_of(config)
    batches = [task.collate(batch, None) for batch in _plan(task, examples, config)]
    inputs = [{name: values.to(device) for name, values in batch.inputs.items()} for batch in batches]
    optimizer = torch.optim.AdamW(model.to(device).parameters(), config.optimizer.lr, weight_decay=0.0, fused=True)
    scaler = torch.amp.GradScaler(device.type, enabled=config.precision == "fp16")

    def take(batch: Batch, on_device: dict[str, Tensor]) -> Tensor:
        with torch.autocast(device.type, DTYPES[config.precision], enabled=config.precision != "fp32"):
            loss = _loss(task, model(**on_device), batch.counts)
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), config.optimizer.clip)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return loss.detach()

    steps, warm_up = map(take, batches, inputs), config.tracking.every
    list(islice(steps, warm_up))
    started = clock(device)
    losses = torch.stack(list(steps))
    seconds = clock(device) - started
    return _measured(device, sum(batch.tokens for batch in batches[warm_up:]), seconds, losses.mean().item())


def trainer(device: torch.device, config: TrainConfig) -> Measured:
    """Trainer with its defaults, but for what makes the updates the same. It reports to nobody and saves nothing."""
    from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

    task, model, examples = start_of(config)
    times: list[float] = []
    tokens: list[int] = []
    losses: list[Tensor] = []

    def collate(items: list[list[Example]]) -> dict[str, Any]:
        return vars(task.collate(items[0], None))

    class WithTheTasksLoss(Trainer):
        def compute_loss(self, model: nn.Module, batch: dict[str, Any], **_: Any) -> Tensor:
            loss = _loss(task, model(**batch["inputs"]), batch["counts"])
            tokens.append(batch["tokens"])
            losses.append(loss.detach())
            return loss

    class Clock(TrainerCallback):
        def on_step_end(self, _: Any, state: Any, *others: Any, **named: Any) -> None:
            if state.global_step in (config.tracking.every, config.max_steps):
                times.append(clock(device))

    arguments = TrainingArguments(
        output_dir=str(Path(config.output, "trainer")),
        max_steps=config.max_steps,
        # An item of the dataset is a whole batch.
        per_device_train_batch_size=1,
        learning_rate=config.optimizer.lr,
        lr_scheduler_type="constant",
        max_grad_norm=config.optimizer.clip,
        bf16=config.precision == "bf16",
        fp16=config.precision == "fp16",
        use_cpu=device.type == "cpu",
        remove_unused_columns=False,
        report_to="none",
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
    )
    loop = WithTheTasksLoss(model, arguments, collate, _plan(task, examples, config), callbacks=[Clock()])
    loop.remove_callback(PrinterCallback)
    loop.train()
    timed = slice(config.tracking.every, None)
    return _measured(device, sum(tokens[timed]), times[1] - times[0], torch.stack(losses[timed]).mean().item())


BARE_LOOP = "A bare loop"
SIDES: dict[str, Callable[[torch.device, TrainConfig], Measured]] = {
    BARE_LOOP: bare_loop,
    "raysum, DDP": partial(raysum_loop, "ddp"),
    "raysum, ZeRO 1": partial(raysum_loop, "deepspeed"),
    "Trainer": trainer,
}
