"""A run's `output` folder, and the record in it of which run it belongs to."""

from typing import Any

from raysum.config.loading import flatten, validate
from raysum.config.training import PLACEMENT_KEYS, TrainConfig
from raysum.errors import UsageError
from raysum.storage.formats import CHECKPOINT, MODEL, RUN
from raysum.storage.location import Location

# The MLflow run's id, and the entries that haven't reached it yet.
TRACKING_FILE = "tracking.json"


class RunFolder:
    def __init__(self, output: str | Location) -> None:
        self.location = Location.of(output)
        self.model = self.location / "model"
        self.checkpoints = self.location / "checkpoints"
        self.samples = self.location / "samples.json"
        """A few of the best model's validation summaries, beside their references."""
        self.scratch = self.location / "scratch"
        """This is removed when the run has finished."""
        self.initial_model = self.scratch / "initial-model"
        """The driver builds it once, so that workers need no model hub and all start from the same weights."""

    def has_work(self) -> bool:
        return MODEL.is_at(self.model) or any(map(CHECKPOINT.is_at, self.checkpoints.children()))

    def best(self) -> dict[str, Any] | None:
        """The step and validation scores of the model that is in place."""
        return MODEL.read(self.model)["training"] if MODEL.is_at(self.model) else None

    def check(self, config: TrainConfig, fingerprint: str) -> dict[str, Any] | None:
        """The record of the run to resume, or None if there is nothing to lose. Refuses any other run's folder."""
        if not RUN.is_at(self.location):
            if self.location.exists() and not self.location.is_folder():
                raise UsageError(f"output: {self.location} is a file")
            for taken in (self.model, self.checkpoints, self.scratch):
                if taken.exists():
                    raise UsageError(f"output: {taken} exists, and isn't from a raysum run; choose another output")
            return None
        record = RUN.read(self.location)
        changes = run_changes(record, config, fingerprint)
        if not changes:
            return record
        if not self.has_work():
            return None
        raise UsageError(f"{self.location} holds a different run: {'; '.join(changes[:6])}. Choose another output")

    def record(self, config: TrainConfig, fingerprint: str, finished_at: int | None = None) -> None:
        content = {"config": config.model_dump(mode="json"), "corpus_fingerprint": fingerprint}
        RUN.write(self.location, {**content, "finished_at_step": finished_at})


def run_changes(record: dict[str, Any], config: TrainConfig, fingerprint: str) -> list[str]:
    """How this run differs from the recorded one, in what it would learn."""
    # The stored config is validated again, so that keys which later releases added get their defaults.
    stored = validate(TrainConfig, record["config"], "the stored config")
    changes = describe_changes(
        *(flatten(c.model_dump(mode="json", exclude=set(PLACEMENT_KEYS))) for c in (stored, config))
    )
    if record["corpus_fingerprint"] != fingerprint:
        changes.insert(0, f"the corpus was {record['corpus_fingerprint']}, now {fingerprint} ({config.corpus})")
    return changes


def describe_changes(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [
        f"{key} was {before.get(key)}, now {now.get(key)}" for key in before | now if before.get(key) != now.get(key)
    ]
