"""The one training loop. It knows neither Ray nor what a batch holds."""

import copy
import math
import time
from collections.abc import Iterable

import torch
from torch import nn

from raysum.config.training import TrainConfig
from raysum.corpus.store import Corpus
from raysum.errors import RaysumError
from raysum.logs import log
from raysum.models.bundle import Bundle, save_bundle
from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder
from raysum.training.checkpoint import Position, load_checkpoint, newest_sound_checkpoint, save_checkpoint
from raysum.training.engines.base import WEIGHTS
from raysum.training.engines.optimizer import rate_factor
from raysum.training.events import Event, Notice, Outcome, Progress, Report, Validated
from raysum.training.examples import Examples
from raysum.training.ranks import Ranks
from raysum.training.run_folder import RunFolder
from raysum.training.stepper import Stepper, StepResult
from raysum.training.truncation import Schedule
from raysum.training.validation import Validator, load_trained


def run_training(config: TrainConfig, examples: Location, device: torch.device, report: Report) -> Outcome:
    """Every rank calls this inside a process group. It resumes from the newest sound checkpoint in `config.output`."""
    loop = _Loop(config, Ranks(device), report)
    try:
        loop.start(examples)
        return loop.run()
    except RaysumError as error:
        log.exception("Training failed.")
        # The error is returned and not raised, because Ray would start the workers again, and that wouldn't help.
        return Outcome("failed", loop.position.step, str(error))


class _Loop:
    def __init__(self, config: TrainConfig, ranks: Ranks, report: Report) -> None:
        self.config = config
        self.ranks = ranks
        self.report = report
        self.folder = RunFolder(config.output)
        self.position = Position()
        self.stop_requested = False
        self._trained_at_full_length = False

    def _load_model(self) -> nn.Module:
        self.corpus = Corpus.open(self.config.corpus)
        self.task, model = Bundle.open(self.folder.initial_model).load()
        self.validator = Validator(self.task, copy.deepcopy(model), self.corpus, self.config.validation, self.ranks)
        return model

    def start(self, examples_folder: Location) -> None:
        model = self.ranks.on_each(self._load_model)
        examples = self.ranks.on_each(lambda: Examples(local_folder(examples_folder)))
        if examples.unused_papers:
            self._tell(Notice(f"Training papers that give no example for this model: {examples.unused_papers}."))
        checkpoint, warnings = self.ranks.on_first(lambda: newest_sound_checkpoint(self.folder.checkpoints))
        for warning in warnings:
            self._tell(Notice(warning))
        if checkpoint:
            self.position, state = self.ranks.on_each(lambda: load_checkpoint(checkpoint))
            prefix = f"{WEIGHTS}/"
            load_trained(model, {k.removeprefix(prefix): v for k, v in state.tensors.items() if k.startswith(prefix)})
        self.stepper = Stepper(self.task, model, examples, self.config, self.ranks)
        if checkpoint:
            self.stepper.restore(state)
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
                self._validate()
            if step % self.config.checkpoint.every == 0 or self._is_finished or self.stop_requested:
                self._checkpoint()
            # Validating and saving don't count as training time, so the clock is moved past them.
            self._clock += time.perf_counter() - paused
        if self._is_finished and self.schedule.limits:
            stage = self.schedule.position.stage + 1
            self._tell(Notice(f"Training ended in truncation stage {stage}, before it reached the full lengths."))
        return Outcome("finished" if self._is_finished else "stopped", self.position.step)

    def _tell(self, event: Event) -> None:
        self.stop_requested |= self.ranks.on_first(lambda: self.report(event))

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
        self._account_for(results)

    def _account_for(self, results: list[StepResult]) -> None:
        terms = self.ranks.total(torch.stack([result.losses for result in results]))
        losses = (terms * self.stepper.weights).sum(dim=1).tolist()
        # Only the first rank's clock counts, so that all ranks agree on when the time is up.
        started, self._clock = self._clock, time.perf_counter()
        own = (sum(result.tokens for result in results), (self._clock - started) * self.ranks.is_first)
        tokens, seconds = self.ranks.total(torch.tensor(own, dtype=torch.float64)).tolist()
        stage = self.schedule.metrics()
        for loss in losses:
            self.position.step += 1
            if not math.isfinite(loss):
                raise self._diverged(f"the loss is {loss}")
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
        }
        self._tell(Progress(step, metrics | stage))

    def _diverged(self, symptom: str) -> RaysumError:
        return RaysumError(
            f"{symptom} at step {self.position.step}, so training stopped; no saved weights were replaced. "
            "Try a lower optimizer.lr, or precision=fp32"
        )

    def _require_finite(self, tensors: Iterable[torch.Tensor]) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise self._diverged("the weights are not finite")

    def _validate(self) -> None:
        weights = self.stepper.engine.weights()
        self._require_finite(weights.values())
        scores, samples = self.validator.run(weights)
        step = self.position.step

        def publish_if_best() -> bool:
            best = self.folder.best()
            if best is not None and scores["score"] <= best["validation"]["score"]:
                return False
            origin = {"step": step, "validation": scores, "corpus_fingerprint": self.corpus.fingerprint}
            save_bundle(self.task, self.validator.model, self.folder.model, origin)
            return True

        is_best = self.ranks.on_first(publish_if_best)
        metrics = {f"val/{name}": value for name, value in scores.items()}
        self._tell(Validated(step, metrics, samples, self._trained_at_full_length, is_best, self._budget_used))

    def _checkpoint(self) -> None:
        state = self.stepper.engine.state()

        def save() -> None:
            self._require_finite(state.tensors.values())
            save_checkpoint(self.folder.checkpoints, self.position, state, self.config.checkpoint.keep)

        self.ranks.on_first(save)
