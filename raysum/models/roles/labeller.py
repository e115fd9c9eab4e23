"""A trained role labeller, as `prepare` uses it."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from raysum.errors import UsageError
from raysum.models.bundle import Bundle
from raysum.paper import Paper
from raysum.storage.location import Location

if TYPE_CHECKING:
    from raysum.models.roles.task import RolesTask


def _open(location: Location) -> Bundle:
    bundle = Bundle.open(location)
    if bundle.config.task != "roles":
        raise UsageError(f"{location} isn't a role labeller; its task is {bundle.config.task!r}")
    return bundle


def labeller_fingerprint(location: Location) -> str:
    """A hash of the labeller's files. It ignores their location, so that a moved labeller counts as the same one."""
    digest = hashlib.sha256()
    for file in _open(location).location.files():
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def load_labeller(location: Location, device: str) -> Callable[[Paper], Paper]:
    task, model = _open(location).load()
    return partial(cast("RolesTask", task).with_roles, model.to(device))
