"""Checkpoints: all that resuming needs, in a form that any engine and any number of workers can load."""

import hashlib
from dataclasses import asdict, dataclass, field

import safetensors.torch

from raysum.errors import RaysumError, UsageError
from raysum.storage.formats import CHECKPOINT
from raysum.storage.location import Location
from raysum.training.engines.base import EngineState
from raysum.training.truncation import SchedulePosition

_TENSORS = "state.safetensors"


@dataclass
class Position:
    """Where a run stands. The batch, the learning rate and the dropout masks all follow from the step."""

    step: int = 0
    seconds: float = 0.0
    schedule: SchedulePosition = field(default_factory=SchedulePosition)


def save_checkpoint(folder: Location, position: Position, state: EngineState, keep: int) -> None:
    target = folder / f"step-{position.step:09d}"
    data = safetensors.torch.save(state.tensors)
    target.remove()
    (target / _TENSORS).write_bytes(data)
    description = {"updates": state.updates, "loss_scaler": state.loss_scaler, "position": asdict(position)}
    CHECKPOINT.write(target, {**description, "sha256": hashlib.sha256(data).hexdigest()})

    # A checkpoint of a later step can only be a damaged one that resuming passed over, so it is removed too.
    whole = [found for found in folder.children() if found <= target and CHECKPOINT.is_at(found)]
    for found in folder.children():
        if found not in whole[-keep:]:
            found.remove()


def newest_sound_checkpoint(folder: Location) -> tuple[Location | None, list[str]]:
    """The checkpoint to resume from, if any, and a message for each damaged one that was passed over."""
    messages: list[str] = []
    for found in reversed(folder.children()):
        if not CHECKPOINT.is_at(found):
            continue
        try:
            if CHECKPOINT.read(found)["sha256"] == hashlib.sha256((found / _TENSORS).read_bytes()).hexdigest():
                return found, messages
        except UsageError:
            raise  # A later release's checkpoint isn't damaged, and mustn't be pruned.
        except (RaysumError, FileNotFoundError, KeyError):
            pass
        messages.append(f"{found} is damaged, so it is passed over.")
    return None, messages


def load_checkpoint(checkpoint: Location) -> tuple[Position, EngineState]:
    description = CHECKPOINT.read(checkpoint)
    stored = description["position"]
    position = Position(stored["step"], stored["seconds"], SchedulePosition(**stored["schedule"]))
    tensors = safetensors.torch.load((checkpoint / _TENSORS).read_bytes())
    return position, EngineState(tensors, description["updates"], description["loss_scaler"])
