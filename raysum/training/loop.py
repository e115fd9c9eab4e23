"""The one training loop. It knows neither Ray nor what a batch holds."""

import math
import time

import torch
from torch import nn

from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.errors import RaysumError
from raysum.logs import log
from raysum.models.bundle import Bundle, save_bundle
from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder
from raysum.training.checkpoint import Position, newest_sound_checkpoint, opened_checkpoint, own_keys, save_checkpoint
from raysum.training.engines.base import WEIGHTS, Key
from raysum.training.engines.gathering import with_whole_tensors
from raysum.training.engines.optimizer import rate_factor
from raysum.training.events import Event, Hooks, Notice, Outcome, Progress, Report, Validated
from raysum.training.examples import Examples
from raysum.training.failures import diverged
from raysum.training.ranks import Ranks
from raysum.training.run_folder import RunFolder
from raysum.training.stepper import Stepper, StepResult
from raysum.training.truncation import Schedule
from raysum.training.validation import own_papers, validate, with_plain_model

_SECONDS_BETWEEN_STOP_CHECKS = 1.0


def run_training(config: TrainConfig, examples: Location, device: torch.device, report: Report) -> Outcome:
    """Every rank calls this inside a process group. It resumes from the newest sound checkpoint in `config.output`."""
    return Loop(config, device, report, Hooks()).outcome(examples)


class Loop:
    def __init__(self, config: TrainConfig, device: torch.device, report: Report, hooks: Hooks) -> None:
        self.config = config
        self.ranks = Ranks(device, config.retries, lambda text: self._tell(Notice(text)))
        self.report = report
        self.folder = RunFolder(config.output)
        self.position = Position()
        self.stop_requested = False
        self._hooks = hooks
        self._steps_between_stop_checks = 1
        self._latest_metrics: dict[str, float] = {}
        self._trained_at_full_length = False

    def outcome(self, examples: Location) -> Outcome:
        try:
            self._start(examples)
            return self.run()
        except RaysumError as error:
            log.exception("Training failed.")
            # The error is returned and not raised, because Ray would start the workers again, and that wouldn't help.
            return Outcome("failed", self.position.step, str(error))

    def _load_model(self) -> nn.Module:
        self.corpus = Corpus.open(self.config.corpus)
        self.val_papers = own_papers(self.corpus, self.config.validation, self.ranks)
        self.task, model = Bundle.open(self.folder.initial_model).load()
        return model

    def _start(self, examples_folder: Location) -> None:
        model = self.ranks.on_each(self._load_model)
        examples = self.ranks.on_each(lambda: Examples(local_folder(examples_folder)))
        if examples.unused_papers:
            self._tell(Notice(f"Training papers that give no example for this model: {examples.unused_papers}."))
        checkpoint, warnings = newest_sound_checkpoint(self.folder.checkpoints, self.ranks)
        for warning in warnings:
            self._tell(Notice(warning))
        if checkpoint is None:
            self.stepper = Stepper(self.task, model, examples, self.config, self.ranks)
        else:
            with opened_checkpoint(checkpoint, self.ranks) as stored:
                for key, value in stored.tensors(WEIGHTS):
                    model.get_parameter(key.parameter).data.copy_(value)
                self.stepper = Stepper(self.task, model, examples, self.config, self.ranks)
                self.stepper.engine.restore(stored.counters, stored.tensors(), self.stepper.probe)
            self.position = stored.position
            self._tell(Notice(f"Resuming from step {self.position.step}."))
        self.schedule = Schedule(self.config, self.position.schedule)

    @property
    def _budget_used(self) -> float:
        minutes = self.config.max_minutes or math.inf
        return max(self.position.step / self.config.max_steps, self.position.seconds / (60 * minutes))

    @property
    def _is_finished(self) -> bool:
        return self._budget_used >= 1

    def run(self) -> Outcome:
        self._clock = time.perf_counter()
        while not self._is_finished and not self.stop_requested:
            self._train_until_something_is_due()
            step, paused = self.position.step, time.perf_counter()
            if step % self.config.validation.every == 0 or self._is_finished:
                self.validate()
            if step % self.config.checkpoint.every == 0 or self._is_finished or self.stop_requested:
                self.checkpoint()
            # Validating and saving don't count as training time, so the clock is moved past them.
            self._clock += time.perf_counter() - paused
        if self._is_finished and self.schedule.limits:
            stage = self.schedule.position.stage + 1
            self._tell(Notice(f"Training ended in truncation stage {stage}, before it reached the full lengths."))
        return Outcome("finished" if self._is_finished else "stopped", self.position.step)

    def _tell(self, event: Event) -> None:
        if not isinstance(event, Notice):
            self._latest_metrics |= event.metrics
        self.stop_requested |= any(self.ranks.gather(self.ranks.is_first and self.report(event)))

    def _train_until_something_is_due(self) -> None:
        """Reading a loss makes the host wait for the GPU, so the losses are read only when something needs them."""
        config = self.config
        periods = (config.tracking.every, config.validation.every, config.checkpoint.every, config.max_steps)
        # This is noted before the steps, because the last of them may end a truncation stage.
        self._trained_at_full_length = self.schedule.limits is None
        results: list[StepResult] = []
        while True:
            step = self.position.step + len(results) + 1
            results.append(self.stepper.take(step, self.schedule.limits))
            if any(step % period == 0 for period in periods) or self.schedule.may_end_after(len(results)):
                break
            if len(results) % self._steps_between_stop_checks == 0 and self.ranks.on_first(self._hooks.asked_to_stop):
                self.stop_requested = True
                break
        self._account_for(results)

    def _account_for(self, results: list[StepResult]) -> None:
        terms = self.ranks.total(torch.stack([result.losses for result in results]))
        losses = (terms * self.stepper.weights).sum(dim=1).tolist()
        # Only the first rank's clock counts, so that all ranks agree on when the time is up.
        started, self._clock = self._clock, time.perf_counter()
        own = (sum(result.tokens for result in results), (self._clock - started) * self.ranks.is_first)
        tokens, seconds = self.ranks.total(torch.tensor(own, dtype=torch.float64)).tolist()
        self._steps_between_stop_checks = math.ceil(_SECONDS_BETWEEN_STOP_CHECKS * len(results) / seconds)
        stage = self.schedule.metrics()
        for loss in losses:
            self.position.step += 1
            if not math.isfinite(loss):
                raise diverged(f"the loss is {loss}", self.position.step)
            self.schedule.observe(loss)
        self.position.seconds += seconds
        self.position.schedule = self.schedule.position

        config, step = self.config, self.position.step
        metrics = {
            "train/loss": sum(losses) / len(losses),
            **{f"train/loss_{t}": v for t, v in zip(self.stepper.terms, terms.mean(dim=0).tolist(), strict=True)},
            "train/learning_rate": config.optimizer.lr * rate_factor(config.optimizer, step, config.max_steps),
            "train/epoch": step / self.stepper.feed.sampler.steps_per_epoch,
            "speed/tokens_per_second": tokens / seconds,
            "speed/examples_per_second": len(results) * config.batch_size / seconds,
            "speed/training_minutes": self.position.seconds / 60,
            "speed/minutes_left": self.position.seconds / 60 * max(1 / self._budget_used - 1, 0),
        }
        self._tell(Progress(step, metrics | stage))

    def validate(self) -> None:
        step, engine = self.position.step, self.stepper.engine
        own = own_keys(engine, [Key(WEIGHTS, name) for name in engine.shapes])
        are_finite = with_whole_tensors(engine, lambda fetch: all(fetch(key).isfinite().all() for key in own))
        if not all(self.ranks.gather(are_finite)):
            raise diverged("the weights are not finite", step)
        scores, samples = validate(self.task, self.stepper, self.val_papers)
        best = self.ranks.on_first(self.folder.best)
        if is_best := best is None or scores["score"] > best["validation"]["score"]:
            origin = {"step": step, "validation": scores, "corpus_fingerprint": self.corpus.fingerprint}

            def publish(model: nn.Module) -> None:
                if self.ranks.is_first:
                    save_bundle(self.task, model, self.folder.model, origin)

            with_plain_model(self.stepper, publish)
        metrics = {f"val/{name}": value for name, value in scores.items()}
        self._tell(Validated(step, metrics, samples, self._trained_at_full_length, is_best, self._budget_used))

    def checkpoint(self) -> None:
        place = save_checkpoint(
            self.folder.checkpoints, self.position, self.stepper.engine, self.config.checkpoint.keep
        )
        self._hooks.saved(place, {"step": self.position.step} | self._latest_metrics)
