"""Checkpoints: all that resuming needs, in a form that any engine and any number of workers can load.

Each rank writes one file, with its share of the tensors. Every tensor in it is whole and is named by its parameter, so
the files say nothing of how the run was laid out. `torch.distributed.checkpoint` isn't used, because its index is a
pickle, and opening someone's run must not execute their code.
"""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from safetensors import safe_open
from torch import Tensor

from raysum.errors import RaysumError, UsageError
from raysum.models.tensor_file import serialized
from raysum.storage.formats import CHECKPOINT
from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder
from raysum.training.engines.base import Counters, Engine, Key
from raysum.training.engines.gathering import Deferred, Fetch, with_whole_tensors
from raysum.training.failures import diverged
from raysum.training.ranks import Ranks
from raysum.training.truncation import SchedulePosition


@dataclass
class Position:
    """Where a run stands. The batch, the learning rate and the dropout masks all follow from the step."""

    step: int = 0
    seconds: float = 0.0
    schedule: SchedulePosition = field(default_factory=SchedulePosition)


def own_keys(engine: Engine, keys: list[Key]) -> list[Key]:
    """This rank's share. Dealing them out in order of size gives every rank about as many bytes."""
    return sorted(keys, key=lambda key: engine.shapes[key.parameter].numel())[engine.ranks.rank :: engine.ranks.count]


def save_checkpoint(folder: Location, position: Position, engine: Engine, keep: int) -> Location:
    """Every rank calls this."""
    ranks, target = engine.ranks, folder / f"step-{position.step:09d}"
    shard = target / f"shard-{ranks.rank:05d}.safetensors"

    def write_shard(fetch: Fetch) -> str:
        def finite(key: Key) -> Tensor:
            if not (value := fetch(key)).isfinite().all():
                raise diverged("the weights are not finite", position.step)
            return value

        tensors = {
            "/".join(key): Deferred.of(engine.shapes[key.parameter], ranks.device, partial(finite, key))
            for key in own_keys(engine, engine.keys())
        }
        digest = hashlib.sha256()
        with shard.writer() as file:
            for piece in serialized(tensors):
                digest.update(piece)
                file.write(piece)
        return digest.hexdigest()

    ranks.on_first(target.remove)
    files = dict(ranks.gather((shard.name, with_whole_tensors(engine, write_shard))))
    description = {**asdict(engine.counters()), "position": asdict(position), "files": files}
    ranks.on_first(lambda: CHECKPOINT.write(target, description))
    ranks.on_first(lambda: _prune(folder, target, keep))
    return target


def _prune(folder: Location, newest: Location, keep: int) -> None:
    # A checkpoint of a later step can only be a damaged one that resuming passed over, so it is removed too.
    whole = [found for found in folder.children() if found <= newest and CHECKPOINT.is_at(found)]
    for found in folder.children():
        if found not in whole[-keep:]:
            found.remove()


def _checksums(checkpoint: Location) -> dict[str, str]:
    description = CHECKPOINT.read(checkpoint)
    # Version 1 has all its tensors in one file.
    return description.get("files") or {"state.safetensors": description["sha256"]}


def _own_files_are_sound(checkpoint: Location, ranks: Ranks) -> bool:
    try:
        for name, checksum in list(_checksums(checkpoint).items())[ranks.rank :: ranks.count]:
            digest = hashlib.sha256()
            with (checkpoint / name).open() as file:
                while piece := file.read(1 << 24):
                    digest.update(piece)
            if digest.hexdigest() != checksum:
                return False
    except UsageError:
        raise  # A later release's checkpoint isn't damaged, and mustn't be pruned.
    except (RaysumError, FileNotFoundError, KeyError):
        return False
    return True


def newest_sound_checkpoint(folder: Location, ranks: Ranks) -> tuple[Location | None, list[str]]:
    """The checkpoint to resume from, if any, and a message for each damaged one that was passed over."""
    messages: list[str] = []
    for found in ranks.on_first(lambda: list(filter(CHECKPOINT.is_at, reversed(folder.children())))):
        if all(ranks.gather(ranks.on_each(partial(_own_files_are_sound, found, ranks)))):
            return found, messages
        messages.append(f"{found} is damaged, so it is passed over.")
    return None, messages


@dataclass(frozen=True)
class Stored:
    position: Position
    counters: Counters
    files: list[Path]

    def tensors(self, only_slot: str | None = None) -> Iterator[tuple[Key, Tensor]]:
        for path in self.files:
            with safe_open(path, "pt") as file:
                keys = [Key(*name.split("/", 1)) for name in file.keys()]  # noqa: SIM118
            for key in (key for key in keys if only_slot in (None, key.slot)):
                # The file is opened anew each time, because all that was read of it stays in memory while it is open.
                with safe_open(path, "pt") as file:
                    yield key, file.get_tensor("/".join(key))


@contextmanager
def opened_checkpoint(checkpoint: Location, ranks: Ranks) -> Iterator[Stored]:
    """Every rank calls this. A checkpoint in a bucket is copied once to each node, for the length of the block."""
    folder = ranks.on_each(lambda: local_folder(checkpoint))
    description = CHECKPOINT.read(Location.of(folder))
    stored = description["position"]
    position = Position(stored["step"], stored["seconds"], SchedulePosition(**stored["schedule"]))
    counters = Counters(description["updates"], description["loss_scaler"])
    yield Stored(position, counters, [folder / name for name in _checksums(Location.of(folder))])
    ranks.gather(None)  # The node's other ranks may still be reading the copy.
    if not checkpoint.is_local:
        shutil.rmtree(folder, ignore_errors=True)
