"""`tune`: a sweep, from a config to its ranking and best model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from raysum.api.arguments import Name
from raysum.api.configs import load_sweep
from raysum.api.train import Supervisor, open_training_corpus, train_model
from raysum.config.loading import Overrides, flatten
from raysum.config.sweep import Range
from raysum.corpus.store import Corpus
from raysum.distributed.capacity import require_room, require_shared_run, room_for, worker_resources
from raysum.distributed.session import ray_session
from raysum.errors import RaysumError, describe
from raysum.progress import progress, say
from raysum.storage.lease import lease
from raysum.storage.log_file import log_file
from raysum.sweeps.ranking import publish, ranked, ranking_rows
from raysum.sweeps.search import trial_count
from raysum.sweeps.trials import Sweep, Trial, show_value
from raysum.tracking.record import Record
from raysum.tracking.store import tracking_uri
from raysum.training.events import Event, Notice, Stopped, Validated


@dataclass(frozen=True)
class TuneResult:
    trials: tuple[Trial, ...]
    """Best first."""
    model: str
    best_config: str
    mlflow_run: str | None


def tune(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> TuneResult:
    """Search the config's `sweep.space` on Ray Tune, or resume the search."""
    sweep = load_sweep(config, overrides)
    samples = sweep.sample_configs()
    corpus = open_training_corpus(sweep.base)
    tracking = sweep.base.tracking
    with lease(sweep.location):
        sweep.claim(corpus.fingerprint)
        with log_file(sweep.location), ray_session():
            for sample in samples:
                require_room(sample)
            require_shared_run(sweep.base)
            room = min(room_for(worker_resources(sample)) // sample.workers for sample in samples)
            record = Record(sweep.location, tracking.experiment, tracking.run_name or sweep.location.name)
            with record.running():
                _describe(record, sweep, corpus)
                trials = _search(sweep, min(room, sweep.settings.concurrency or room))
                publish(sweep, trials)
                _review(record, sweep, trials)
                if not trials[0].is_done:
                    raise RaysumError(f"every trial failed; the first because {trials[0].cause}")
        for trial in trials:
            _close_record(sweep, trial)
        if all(trial.is_done for trial in trials):
            sweep.scratch.remove()
    return TuneResult(tuple(trials), (sweep.location / "model").uri, (sweep.location / "best.yaml").uri, record.run_id)


def _close_record(sweep: Sweep, trial: Trial) -> None:
    """Deliver what an outage held back, and record a failure that the trial itself couldn't."""
    record = Record(sweep.folder(trial).location, sweep.base.tracking.experiment, trial.name, sweep.location)
    if trial.status == "failed":
        record.describe(trial.values, {})
        record.end(f"failed: {trial.cause}")
    else:
        record.close()


def _describe(record: Record, sweep: Sweep, corpus: Corpus) -> None:
    searched = tuple(f"{key}." for key in sweep.settings.space)
    shared = {k: v for k, v in flatten(sweep.base.model_dump(mode="json")).items() if not f"{k}.".startswith(searched)}
    about = flatten({"sweep": sweep.settings.model_dump(mode="json"), "corpus_fingerprint": corpus.fingerprint})
    record.describe(shared | about, {})


def _search(sweep: Sweep, concurrency: int) -> list[Trial]:
    from raysum.distributed.trials import run_trials

    ended = [trial for trial in sweep.trials() if trial.is_done]
    total = trial_count(sweep.settings)
    say(f"{total} trials, {concurrency} at a time" + (f"; {len(ended)} are already done." if ended else "."))
    with progress("Trials", total) as update:

        def on_end(trial: Trial) -> None:
            ended.append(trial)
            result = trial.cause or (f"score {trial.validation['score']:.2f}" if trial.validation else "no score yet")
            say(f"Trial {trial.number} ({trial.name}) {trial.status}: {result}")
            for notice in trial.notices:
                say(f"  {notice}")
            update(len(ended), "")

        update(len(ended), "")
        run_trials(sweep, _run_trial, concurrency, tracking_uri(), on_end)
    return ranked(sweep.trials())


def _run_trial(
    sweep: Sweep, trial: Trial, report: Callable[[dict[str, float]], None], asked_to_stop: Callable[[], str | None]
) -> None:
    def reason_to_stop(event: Event) -> str | None:
        # An early truncation stage scores low by design, so it isn't judged. Nor is a trial that has already ended.
        if isinstance(event, Validated) and event.at_full_length and event.budget_used < 1:
            trial.history.append((event.budget_used, event.metrics["val/score"]))
            sweep.save(trial)
            report({"budget_used": event.budget_used, "score": event.metrics["val/score"]})
        if isinstance(event, Notice):
            trial.notices.append(event.text)
        return asked_to_stop()

    trial.cause, trial.notices = "", []
    try:
        trial.steps = train_model(sweep.config_of(trial), Supervisor(sweep.location, reason_to_stop)).steps
        trial.status = "finished"
    except Stopped as stop:
        trial.steps, trial.status = stop.step, "pruned" if stop.reason == "pruned" else "unfinished"
    except (RaysumError, OSError) as error:
        trial.status, trial.cause = "failed", describe(error)
    if best := sweep.folder(trial).best():
        trial.validation = best["validation"]
    sweep.save(trial)


def _review(record: Record, sweep: Sweep, trials: Sequence[Trial]) -> None:
    """Give the parent run what a reviewer looks for first."""
    record.table("ranking.json", ranking_rows(trials), replace=True)
    best = trials[0]
    if not best.is_done:
        return
    scored = [trial for trial in trials if trial.is_done]
    for key, values in sweep.settings.space.items():
        numeric = all(type(trial.values[key]) in (int, float) for trial in scored)
        points = [
            {
                "value": t.values[key] if numeric else show_value(t.values[key]),
                "score": t.validation["score"],
                "status": t.status,
            }
            for t in sorted(scored, key=lambda trial: trial.number)
        ]
        record.plot(key, points, log=isinstance(values, Range) and values.log)
    folder = sweep.folder(best)
    if folder.samples.exists():
        record.table("samples.json", folder.samples.read_json(), replace=True)
    record.metrics(0, {f"best/{name}": value for name, value in best.validation.items()})
    note = f"Best of {len(trials)} trials: **{best.name}**, with a validation score of {best.validation['score']:.2f}."
    where = "The Artifacts tab has the ranking, a plot for each searched key, sample summaries and the best model."
    record.describe({}, {"raysum.best_trial": best.name, "mlflow.note.content": f"{note} {where}"})
    if sweep.base.tracking.log_model:
        record.model(sweep.location / "model")
