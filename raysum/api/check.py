"""`train --check`: everything short of training."""

from collections.abc import Mapping
from typing import Any

from raysum.api.arguments import Name
from raysum.api.configs import load_training_config
from raysum.api.train import open_training_corpus, set_up
from raysum.config.loading import Overrides
from raysum.config.training import TrainConfig
from raysum.distributed.capacity import require_room, require_shared_run
from raysum.distributed.session import ray_session
from raysum.distributed.workers import run_workers
from raysum.errors import RaysumError
from raysum.progress import duration, say
from raysum.storage.lease import lease
from raysum.storage.log_file import log_file
from raysum.training.events import Event, Notice, Rehearsed
from raysum.training.job import Job
from raysum.training.run_folder import RunFolder


def check_training(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> str:
    """Rehearse the run on its own workers and storage, and say what it needs. Only the log is left in its output."""
    real = load_training_config(config, overrides)
    corpus, folder = open_training_corpus(real), RunFolder(real.output)
    with lease(folder.location):
        folder.check(real, corpus.fingerprint)
        scratch = RunFolder(folder.location / ".check")
        rehearsed = real.model_copy(update={"output": scratch.location.uri})
        scratch.location.remove()
        try:
            with log_file(folder.location), ray_session():
                require_room(real)
                require_shared_run(real)
                examples = set_up(rehearsed, corpus, scratch, is_new=True)
                say("Trying the largest batch, a validation and a checkpoint...")
                outcome = run_workers(Job(rehearsed, examples, is_rehearsal=True), _say_notices)
        finally:
            scratch.location.remove()
    if outcome.rehearsed is None:
        raise RaysumError(outcome.cause)
    return _describe(real, outcome.rehearsed)


def _say_notices(event: Event) -> bool:
    if isinstance(event, Notice):
        say(event.text)
    return False


def _describe(config: TrainConfig, found: Rehearsed) -> str:
    device = f"of the GPU's {found.gpu_bytes / 1e9:.1f} GB" if found.gpu_bytes else "of main memory"
    engine = "DDP" if config.engine == "ddp" else f"ZeRO {config.deepspeed.zero_stage}"
    return (
        f"Model: {found.parameters:,} trained parameters; {found.precision}, {engine}, workers={config.workers}\n"
        f"Largest batch: {found.largest_batch_tokens:,} tokens\n"
        f"Peak memory: {found.peak_bytes / 1e9:.2f} GB {device} on a worker\n"
        f"Estimated time: {duration(found.total_seconds)}, at {found.step_seconds:.3g} s a step, "
        f"for {found.epochs:.1f} passes over the training examples"
    )
