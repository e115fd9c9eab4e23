"""A sweep's folder. Each trial is an ordinary run with one more file, so a sweep resumes from plain JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from raysum.config.loading import flatten, validate, with_overrides
from raysum.config.sweep import Range, SweepConfig
from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.storage.formats import RUN, SWEEP, TRIAL
from raysum.storage.location import Location
from raysum.training.run_folder import TRACKING_FILE, RunFolder, describe_changes, run_changes

TUNE_FOLDER = "ray-tune"
_OUR_FOLDERS = ("model", "trials", "scratch", TUNE_FOLDER)

Status = Literal["unfinished", "finished", "pruned", "failed"]


@dataclass
class Trial:
    number: int
    values: dict[str, Any]
    status: Status = "unfinished"
    steps: int = 0
    validation: dict[str, float] = field(default_factory=dict)
    """The scores of its best model."""
    history: list[tuple[float, float]] = field(default_factory=list)
    """The share of the budget used, and the score, at each validation that ASHA judged."""
    cause: str = ""
    notices: list[str] = field(default_factory=list)
    """What a run on its own would have told the user."""

    @property
    def is_done(self) -> bool:
        """A failed trial is tried again when the sweep resumes: its cause may have passed."""
        return self.status in ("finished", "pruned")

    @property
    def name(self) -> str:
        return ", ".join(f"{key.removeprefix('model.')}={show_value(value)}" for key, value in self.values.items())

    @property
    def title(self) -> str:
        return f"Trial {self.number} ({self.name})"


def show_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value)


@dataclass(frozen=True)
class Sweep:
    base: TrainConfig
    settings: SweepConfig

    @property
    def location(self) -> Location:
        return Location.of(self.base.output)

    @property
    def scratch(self) -> Location:
        return self.location / "scratch"

    def folder(self, trial: Trial) -> RunFolder:
        return RunFolder(self.location / "trials" / f"{trial.number:03d}")

    def config_with(self, values: dict[str, Any]) -> TrainConfig:
        return validate(TrainConfig, with_overrides(self.base.model_dump(mode="json"), values), "sweep.space")

    def config_of(self, trial: Trial) -> TrainConfig:
        places = {"output": self.folder(trial).location.uri, "cache": self.base.cache or self.scratch.uri}
        return self.config_with(
            {**trial.values, **places, "tracking.run_name": trial.name, "tracking.log_model": False}
        )

    def sample_configs(self) -> list[TrainConfig]:
        """A config for each value that is valid alone. A misspelt key is refused; a bad value only fails its trial."""
        configs = []
        for key, values in self.settings.space.items():
            for value in (values.low, values.high) if isinstance(values, Range) else values:
                try:
                    configs.append(self.config_with({key: value}))
                except UsageError as error:
                    if "unknown key" in str(error) or "no such key" in str(error):
                        raise
        return configs or [self.base]

    def save(self, trial: Trial) -> None:
        TRIAL.write(self.folder(trial).location, asdict(trial))

    def trials(self) -> list[Trial]:
        found = [Trial(**TRIAL.read(folder)) for folder in (self.location / "trials").children() if TRIAL.is_at(folder)]
        return sorted(found, key=lambda trial: trial.number)

    def trial(self, title: str) -> Trial:
        return next(trial for trial in self.trials() if trial.title == title)

    def claim(self, fingerprint: str) -> None:
        """Start or resume this sweep in its folder. Refuses any other sweep's or run's."""
        if SWEEP.is_at(self.location):
            record = SWEEP.read(self.location)
            stored = validate(SweepConfig, record["sweep"], str(self.location / SWEEP.file))
            # More trials, or another number at once, leave the finished ones as valid as they were.
            free = {"trials", "concurrency"}
            before, now = (flatten({"sweep": s.model_dump(mode="json", exclude=free)}) for s in (stored, self.settings))
            changes = run_changes(record, self.base, fingerprint) + describe_changes(before, now)
            if not changes and list(stored.space) != list(self.settings.space):
                changes = [f"the order of sweep.space, which numbers the trials, was {', '.join(stored.space)}"]
            if changes and any(self.folder(trial).has_work() for trial in self.trials()):
                raise UsageError(
                    f"{self.location} holds a different sweep: {'; '.join(changes[:6])}. Choose another output"
                )
            if changes:
                (self.location / "trials").remove()
                (self.location / TRACKING_FILE).remove()
        elif RUN.is_at(self.location) or any((self.location / name).exists() for name in _OUR_FOLDERS):
            raise UsageError(f"output: {self.location} holds something other than a sweep; choose another output")
        content = {"config": self.base.model_dump(mode="json"), "sweep": self.settings.model_dump(mode="json")}
        SWEEP.write(self.location, {**content, "corpus_fingerprint": fingerprint})
