"""One training run, from a checked config to `<output>/model`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from raysum.config.loading import flatten
from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus, Slice
from raysum.distributed.capacity import require_room, require_shared
from raysum.distributed.fanout import map_with_setup
from raysum.distributed.session import ray_session
from raysum.distributed.workers import run_workers
from raysum.errors import RaysumError
from raysum.lease import lease
from raysum.progress import progress, say
from raysum.storage import Location
from raysum.tracking.models import locate_model
from raysum.tracking.record import Record
from raysum.tracking.store import tracking_uri
from raysum.training.events import Event, Notice, Outcome, Progress, Validated
from raysum.training.run_folder import RunFolder
from raysum.use.bundle import Bundle

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class TrainResult:
    model: str
    """The best model's folder or URI."""
    steps: int
    best_step: int
    validation: dict[str, float]
    """The best model's validation scores."""
    mlflow_run: str | None


def train_model(config: TrainConfig) -> TrainResult:
    tracking_uri()  # Refuses, before any work, a store that wouldn't last.
    corpus = Corpus.open(config.corpus)
    corpus.require("train")
    corpus.require("val")
    folder = RunFolder(Location.of(config.output))
    with lease(folder.location):
        previous = folder.check(config, corpus.fingerprint)
        steps = previous and previous["finished_at_step"]
        if steps:
            say(f"This run has already finished, at step {steps}.")
            # Opening the record delivers what an outage held back.
            record = _open_record(config, folder)
            record.close()
        else:
            with ray_session():
                require_room(config)
                require_shared([corpus.location], folder.location)
                examples = _set_up(config, corpus, folder, is_new=previous is None)
                with _recording(config, corpus, folder) as record:
                    steps = _train(config, examples, record).step
                    record_best(record, folder)
            folder.record(config, corpus.fingerprint, finished_at=steps)
            folder.scratch.remove()
    best = folder.best()
    if best is None:
        raise RaysumError(f"{folder.model} is missing; train again with another output")
    return TrainResult(folder.model.uri, steps, best["step"], best["validation"], record.run_id)


def _set_up(config: TrainConfig, corpus: Corpus, folder: RunFolder, is_new: bool) -> Location:
    """Returns the folder of tokenized examples."""
    # torch takes seconds to import, so every quick check comes first.
    from raysum.training.examples import INDEX
    from raysum.training.setup import examples_folder, finish_examples, initial_task

    if is_new:
        folder.scratch.remove()
    folder.record(config, corpus.fingerprint)
    examples = examples_folder(config, corpus, initial_task(config, corpus, locate_model))
    if not (examples / INDEX).exists():
        parts = list(enumerate(corpus.slices("train")))
        written = []
        with progress("Tokenizing", len(parts)) as update:
            for result in map_with_setup(partial(_tokenizer, folder.initial_model, examples), parts):
                written.append(result)
                update(len(written), "")
        finish_examples(written, corpus, examples)
    return examples


def _tokenizer(model: Location, folder: Location) -> "Callable[[tuple[int, Slice]], tuple[np.ndarray, int]]":
    from raysum.training.examples import write_part

    task = Bundle.open(model).task()
    return lambda part: write_part(task, part[1], part[0], folder)


def _open_record(config: TrainConfig, folder: RunFolder) -> Record:
    return Record(folder.location, config.tracking.experiment, config.tracking.run_name or folder.location.name)


@contextmanager
def _recording(config: TrainConfig, corpus: Corpus, folder: RunFolder) -> Iterator[Record]:
    """Ends the MLflow run with its true status, however the block is left."""
    record = _open_record(config, folder)
    record.status("RUNNING")
    about_corpus: dict[str, Any] = {"corpus_fingerprint": corpus.fingerprint, "corpus_papers": corpus.counts}
    record.describe(flatten(config.model_dump(mode="json") | about_corpus), {"raysum.outcome": "running"})
    try:
        yield record
    except BaseException as error:
        failed = isinstance(error, Exception)
        record.describe({}, {"raysum.outcome": f"failed: {error}" if failed else "interrupted"})
        record.status("FAILED" if failed else "KILLED")
        raise
    else:
        record.describe({}, {"raysum.outcome": "finished"})
        record.status("FINISHED")
    finally:
        record.close()


def record_best(record: Record, folder: RunFolder) -> None:
    if best := folder.best():
        record.metrics(best["step"], {f"best/{name}": value for name, value in best["validation"].items()})


def _train(config: TrainConfig, examples: Location, record: Record) -> Outcome:
    with progress("Training", config.max_steps) as update:

        def on_event(event: Event) -> bool:
            match event:
                case Notice(text):
                    say(text)
                case Progress(step, metrics):
                    record.metrics(step, metrics)
                    update(step, f"loss {metrics['train/loss']:.3f}, {metrics['speed/tokens_per_second']:,.0f} tokens/s")
                case Validated(step, metrics, samples):
                    record.metrics(step, metrics)
                    record.table("samples.json", [{"step": step, **sample} for sample in samples])
                    scores = " / ".join(f"{metrics[f'val/rouge{name}']:.2f}" for name in "12L")
                    say(f"Step {step}: validation ROUGE-1 / 2 / L {scores}")
            return False

        outcome = run_workers(config, examples, on_event)
    if outcome.status == "failed":
        raise RaysumError(outcome.cause)
    return outcome
