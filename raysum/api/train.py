"""`train`: one run, from a config to `<output>/model`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from raysum.api.arguments import Name
from raysum.api.configs import load_training_config
from raysum.api.tokenizing import tokenize
from raysum.config.loading import Overrides, flatten
from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.distributed.capacity import require_room, require_shared_run, uses_gpu
from raysum.distributed.session import ray_session
from raysum.distributed.workers import run_workers
from raysum.errors import RaysumError, UsageError
from raysum.evaluation.tables import validation_scores
from raysum.progress import duration, progress, say
from raysum.storage.lease import lease
from raysum.storage.location import Location
from raysum.storage.log_file import log_file
from raysum.tracking.models import locate_model
from raysum.tracking.record import Record
from raysum.tracking.store import tracking_uri
from raysum.training.events import Event, Notice, Progress, Stopped, Validated
from raysum.training.job import Job
from raysum.training.run_folder import TRACKING_FILE, RunFolder
from raysum.training.setup import examples_folder, initial_task


@dataclass(frozen=True)
class TrainResult:
    model: str
    """The best model's folder or URI."""
    steps: int
    best_step: int
    validation: dict[str, float]
    """The best model's validation scores."""
    mlflow_run: str | None


@dataclass(frozen=True)
class Supervisor:
    """The sweep that a run is a trial of."""

    folder: Location
    reason_to_stop: Callable[[Event], str | None]


def train(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> TrainResult:
    """Train on Ray Train, or resume. `config` is a YAML file or a mapping; `overrides` has dotted keys."""
    return train_model(load_training_config(config, overrides))


def open_training_corpus(config: TrainConfig) -> Corpus:
    tracking_uri()  # This refuses, before any work is done, an MLflow store that would vanish with the job.
    corpus = Corpus.open(config.corpus)
    corpus.require("train")
    corpus.require("val")
    if corpus.recipe == "roles" and config.model.task != "roles":
        raise UsageError(f"{corpus.location} was made by the roles recipe, so it is for model.task=roles")
    if getattr(config.model, "second_task", None) == "roles" and not corpus.has_roles:
        raise UsageError(f"model.second_task is roles, and {corpus.location} has none: prepare it with --roles MODEL")
    return corpus


def train_model(config: TrainConfig, supervisor: Supervisor | None = None) -> TrainResult:
    corpus = open_training_corpus(config)
    folder = RunFolder(config.output)
    with lease(folder.location):
        previous = folder.check(config, corpus.fingerprint)
        steps = previous and previous["finished_at_step"]
        if steps:
            say(f"This run has already finished, at step {steps}.")
            # Opening the record delivers what an outage held back.
            record = _open_record(config, folder, supervisor)
            record.close()
        else:
            with log_file(folder.location), ray_session(outlasts_sigterm=True):
                require_room(config)
                if not supervisor:
                    require_shared_run(config)
                examples = set_up(config, corpus, folder, is_new=previous is None)
                record = _open_record(config, folder, supervisor)
                with record.running():
                    if not supervisor:
                        record.announce()
                    about = {"corpus_fingerprint": corpus.fingerprint, "corpus_papers": corpus.counts}
                    record.describe(flatten(config.model_dump(mode="json") | about), {})
                    steps = _train(config, examples, record, supervisor)
                    if config.tracking.log_model:
                        record.model(folder.model)
            folder.record(config, corpus.fingerprint, finished_at=steps)
            folder.scratch.remove()
    best = folder.best()
    if best is None:
        raise RaysumError(f"{folder.model} is missing; train again with another output")
    return TrainResult(folder.model.uri, steps, best["step"], best["validation"], record.run_id)


def set_up(config: TrainConfig, corpus: Corpus, folder: RunFolder, is_new: bool) -> Location:
    """Returns the folder of tokenized examples."""
    if is_new:
        # These may be left over from an attempt with other settings, which saved nothing.
        folder.scratch.remove()
        (folder.location / TRACKING_FILE).remove()
    folder.record(config, corpus.fingerprint)
    task = initial_task(config, corpus, locate_model)
    examples = examples_folder(config, corpus, task)
    gpu = task.examples_device is not None and uses_gpu(config.device)
    tokenize(corpus, config.train_papers, folder.initial_model, examples, gpu)
    return examples


def _open_record(config: TrainConfig, folder: RunFolder, supervisor: Supervisor | None) -> Record:
    name = config.tracking.run_name or folder.location.name
    return Record(folder.location, config.tracking.experiment, name, supervisor.folder if supervisor else None)


def _train(config: TrainConfig, examples: Location, record: Record, supervisor: Supervisor | None) -> int:
    """Returns the number of steps taken."""
    folder = RunFolder(config.output)
    reasons = []
    with progress("Training", config.max_steps) as update:

        def on_event(event: Event) -> bool:
            match event:
                case Notice(text):
                    say(text)
                case Progress(step, metrics):
                    record.metrics(step, metrics)
                    speed, left = metrics["speed/tokens_per_second"], duration(60 * metrics["speed/minutes_left"])
                    update(step, f"loss {metrics['train/loss']:.3f}, {speed:,.0f} tokens/s, {left} left")
                case Validated():
                    _record_validation(event, record, folder)
            if supervisor and (reason := supervisor.reason_to_stop(event)):
                reasons.append(reason)
            return bool(reasons)

        outcome = run_workers(Job(config, examples), on_event)
    if outcome.status == "failed":
        raise RaysumError(outcome.cause)
    if outcome.status == "stopped":
        raise Stopped(reasons[0], outcome.step)
    return outcome.step


def _record_validation(event: Validated, record: Record, folder: RunFolder) -> None:
    samples = [{"step": event.step, **sample} for sample in event.samples]
    record.metrics(event.step, event.metrics)
    if samples:
        record.table("samples.json", samples)
    if event.is_best:
        record.metrics(event.step, {key.replace("val/", "best/"): value for key, value in event.metrics.items()})
        with suppress(OSError):  # On a full disk, the workers' own error says more.
            folder.samples.write_json(samples)
    scores = {key.removeprefix("val/"): value for key, value in event.metrics.items()}
    say(f"Step {event.step}: validation {validation_scores(scores, ('1', '2', 'L'))}")
