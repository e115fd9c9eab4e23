"""`tune`: a sweep, from a config to its ranking and best model."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from raysum.api.arguments import Name
from raysum.api.configs import load_sweep
from raysum.api.train import Supervisor, open_training_corpus, train_model
from raysum.config.loading import Overrides, flatten
from raysum.config.sweep import Range
from raysum.corpus.store import Corpus
from raysum.distributed.capacity import require_room, require_shared_run, room_for, worker_resources
from raysum.distributed.session import ray_session
from raysum.errors import RaysumError, describe, first_line
from raysum.progress import duration, progress, say
from raysum.storage.lease import lease
from raysum.storage.log_file import LOG_FILE, log_file
from raysum.sweeps.ranking import publish, ranked, ranking_rows
from raysum.sweeps.search import planned_trials, trial_count
from raysum.sweeps.trials import Sweep, Trial, show_value
from raysum.tracking.record import Record
from raysum.training.events import Event, Notice, Progress, Stopped, Validated

_SECONDS_BETWEEN_REPORTS = 30

_Report = Callable[[dict[str, Any]], None]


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
        with log_file(sweep.location), ray_session(outlasts_sigterm=True):
            for sample in samples:
                require_room(sample)
            require_shared_run(sweep.base)
            room = min(room_for(worker_resources(sample)) // sample.workers for sample in samples)
            record = Record(sweep.location, tracking.experiment, tracking.run_name or sweep.location.name)
            with record.running():
                record.announce()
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

    ended = {trial.number for trial in sweep.trials() if trial.is_done}
    total = trial_count(sweep.settings)
    say(f"{total} trials, {concurrency} at a time" + (f"; {len(ended)} are already done." if ended else "."))
    with progress("Trials", total) as update:

        def on_result(title: str, result: dict[str, Any]) -> None:
            if "notice" in result:
                say(f"{title}: {result['notice']}")
            elif "loss" in result and sys.stderr.isatty():
                update(len(ended), f"{title}: {_progress_line(result)}")
            elif "loss" in result:
                say(f"{title}: {_progress_line(result)}")

        def on_end(title: str, has_failed: bool) -> None:
            trial = sweep.trial(title)
            if trial.number in ended:
                return
            if has_failed and trial.status == "unfinished":
                trial.status, trial.cause = "failed", f"its driver died; see {sweep.location / LOG_FILE}"
                sweep.save(trial)
            if trial.status != "unfinished":
                ended.add(trial.number)
            result = trial.cause or (f"score {trial.validation['score']:.2f}" if trial.validation else "no score yet")
            say(f"{title} {trial.status}: {result}")
            update(len(ended), "")

        update(len(ended), "")
        if not all(trial.is_done for trial in planned_trials(sweep)):
            run_trials(sweep, partial(_run_trial, sweep), concurrency, on_result, on_end)
    return ranked(sweep.trials())


def _progress_line(result: dict[str, Any]) -> str:
    parts = [f"step {result['step']}", f"loss {result['loss']:.3f}"]
    if not math.isnan(result["score"]):
        parts.append(f"score {result['score']:.2f}")
    return ", ".join([*parts, f"{duration(60 * result['minutes_left'])} left"])


def _run_trial(sweep: Sweep, title: str, report: _Report, asked_to_stop: Callable[[], str | None]) -> None:
    """A sweep resumes from its trials' own files, and not from Tune's pickles, which another release may not read.

    So each trial first reports its stored scores again. Then the searcher, ASHA and Tune's results know them all.
    """
    trial = sweep.trial(title)
    for budget_used, score in trial.history:
        report({"score": score, "budget_used": budget_used, "replayed": True})
    if not trial.is_done and not asked_to_stop():
        _train(sweep, trial, report, asked_to_stop)
    # Tune and Optuna go by a trial's last result, so that one has the best model's scores.
    report({"score": math.nan, **trial.validation, "step": trial.steps, "status": trial.status})
    if trial.status == "failed":
        raise RaysumError(trial.cause)


def _train(sweep: Sweep, trial: Trial, report: _Report, asked_to_stop: Callable[[], str | None]) -> None:
    # Tune wants a score in every result, so each repeats the latest.
    score, reported_at = math.nan, -math.inf

    def reason_to_stop(event: Event) -> str | None:
        nonlocal score, reported_at
        match event:
            case Notice(text):
                trial.notices.append(text)
                report({"score": score, "notice": text})
            case Progress(step, metrics) if time.monotonic() - reported_at >= _SECONDS_BETWEEN_REPORTS:
                reported_at = time.monotonic()
                loss, minutes_left = metrics["train/loss"], metrics["speed/minutes_left"]
                report({"score": score, "step": step, "loss": loss, "minutes_left": minutes_left})
            case Validated(step, metrics):
                score = metrics["val/score"]
                result = {"score": score, "step": step}
                # ASHA judges only results with `budget_used`. An early truncation stage scores low by design, so it
                # isn't judged. Nor is a trial that has already ended.
                if event.at_full_length and event.budget_used < 1:
                    result["budget_used"] = event.budget_used
                    trial.history.append((event.budget_used, score))
                    sweep.save(trial)
                report(result)
        return asked_to_stop()

    trial.status, trial.cause, trial.notices = "unfinished", "", []
    sweep.save(trial)
    report({"score": score, "notice": "starting"})
    try:
        trial.steps = train_model(sweep.config_of(trial), Supervisor(sweep.location, reason_to_stop)).steps
        trial.status = "finished"
    except Stopped as stop:
        trial.steps, trial.status = stop.step, "pruned" if stop.reason == "pruned" else "unfinished"
    except (RaysumError, OSError) as error:
        trial.status, trial.cause = "failed", describe(error)
    except Exception as error:  # Whatever is wrong with one trial, the sweep goes on. The trial's log has the details.
        trial.status, trial.cause = "failed", first_line(error)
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
    # A step is recorded only once, and a sweep that has grown may have another best trial.
    record.metrics(len(scored), {f"best/{name}": value for name, value in best.validation.items()})
    note = f"Best of {len(trials)} trials: **{best.name}**, with a validation score of {best.validation['score']:.2f}."
    where = "The Artifacts tab has the ranking, a plot for each searched key, sample summaries and the best model."
    record.describe({}, {"raysum.best_trial": best.name, "mlflow.note.content": f"{note} {where}"})
    if sweep.base.tracking.log_model:
        record.model(sweep.location / "model")
