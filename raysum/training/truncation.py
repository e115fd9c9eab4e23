"""Where a run stands in its truncation schedule."""

from dataclasses import dataclass

from raysum.config.model import Limits
from raysum.config.training import TrainConfig


@dataclass
class SchedulePosition:
    """Checkpoints store these fields by name."""

    stage: int = 0
    steps: int = 0
    window_loss: float = 0.0
    best_loss: float | None = None
    stale_windows: int = 0


class Schedule:
    def __init__(self, config: TrainConfig, position: SchedulePosition) -> None:
        self._settings = config.truncation
        self._full = config.model.full_lengths
        self._early = self._settings.early_stages(*self._full) if self._full else ()
        self.position = position

    @property
    def limits(self) -> Limits | None:
        """None in the last stage, which trains at full length."""
        if self.position.stage == len(self._early):
            return None
        stage = self._early[self.position.stage]
        return Limits(stage.source, stage.target)

    def metrics(self) -> dict[str, float]:
        if not (limits := self.limits or self._full):
            return {}
        values = {"stage": self.position.stage + 1, "source": limits.source, "target": limits.target}
        return {f"truncation/{name}": value for name, value in values.items()}

    def may_end_after(self, unobserved_steps: int) -> bool:
        """Whether the loop must hand over its losses now, because the next step may belong to the next stage."""
        if self.limits is None:
            return False
        period = self._early[self.position.stage].steps or self._settings.window
        return (self.position.steps + unobserved_steps) % period == 0

    def observe(self, loss: float) -> None:
        """Count one step."""
        if self.limits is None:
            return
        at = self.position
        at.steps += 1
        fixed_steps = self._early[at.stage].steps
        if at.steps == fixed_steps or (fixed_steps is None and self._has_converged(loss)):
            self.position = SchedulePosition(stage=at.stage + 1)

    def _has_converged(self, loss: float) -> bool:
        at = self.position
        at.window_loss += loss
        if at.steps % self._settings.window:
            return False
        mean, at.window_loss = at.window_loss / self._settings.window, 0.0
        if at.best_loss is None or mean < at.best_loss * (1 - self._settings.tolerance):
            at.best_loss, at.stale_windows = mean, 0
        else:
            at.stale_windows += 1
        return at.stale_windows >= self._settings.patience
