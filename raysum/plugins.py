"""The models, formats and metrics that installed packages offer through entry points. Ours are found the same way."""

import tomllib
from functools import cache
from importlib.metadata import EntryPoint, distributions
from pathlib import Path
from traceback import walk_tb
from typing import Any

from raysum.errors import UsageError, first_line

TASKS, READERS, METRICS = "raysum.tasks", "raysum.readers", "raysum.metrics"

# These are known by their attributes, because the classes that define them are in layers which import this one.
_CONTRACTS = {
    TASKS: ("a subclass of raysum.extend.Task", ("Config", "create")),
    READERS: ("a module with the functions recognises and read", ("recognises", "read")),
    METRICS: ("a function", ("__call__",)),
}


@cache
def _declared() -> list[EntryPoint]:
    points = [
        point for package in distributions() for point in package.entry_points if point.group.startswith("raysum.")
    ]
    # `ray job submit` uploads a checkout without installing it, so its entry points are only in its pyproject.toml.
    file = Path(__file__).parents[1] / "pyproject.toml"
    project = tomllib.loads(file.read_text("utf-8")).get("project", {}) if file.exists() else {}
    if project.get("name") != "raysum":
        return points
    groups = project["entry-points"].items()
    own = [EntryPoint(name, value, group) for group, table in groups for name, value in table.items()]
    return [*own, *(point for point in points if not point.module.startswith("raysum."))]


def installed(group: str) -> dict[str, EntryPoint]:
    found: dict[str, EntryPoint] = {}
    for point in _declared():
        if point.group == group and (first := found.setdefault(point.name, point)).value != point.value:
            raise UsageError(f"{group} has {point.name!r} twice, as {first.value} and {point.value}: uninstall one")
    return found


@cache
def load(group: str, name: str) -> Any:
    if (point := installed(group).get(name)) is None:
        raise UsageError(f"no installed package adds {name!r} to {group}; there are {', '.join(installed(group))}")
    subject = f"{point.value}, which is {name!r} in {group},"
    try:
        loaded = point.load()
    except Exception as error:  # Importing another package can fail in any way.
        advice = f"repair or uninstall {point.dist.name if point.dist else 'raysum'}"
        raise UsageError(f"{subject} can't be loaded ({_with_type(error)}): {advice}") from None
    what, attributes = _CONTRACTS[group]
    if not all(hasattr(loaded, attribute) for attribute in attributes):
        raise UsageError(f"{subject} must be {what}")
    return loaded


def describe_fault(error: Exception) -> str:
    """The message for an error that nobody foresaw. If it arose in a plugin's code, this says where."""
    packages = {point.value.replace(":", ".").partition(".")[0] for point in _declared()} - {"raysum"}
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        module = frame.f_globals.get("__name__", "")
        if module.partition(".")[0] in packages:
            return f"the plugin {module} failed at line {line} ({_with_type(error)})"
    return f"unexpected error ({_with_type(error)})"


def _with_type(error: Exception) -> str:
    return f"{type(error).__name__}: {first_line(error)}" if str(error).strip() else type(error).__name__
