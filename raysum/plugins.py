"""The models, formats and metrics that installed packages offer through entry points. Ours are found the same way."""

import tomllib
from functools import cache
from importlib.metadata import EntryPoint, distributions
from pathlib import Path
from typing import Any

from raysum.errors import UsageError, first_line

TASKS, READERS, METRICS = "raysum.tasks", "raysum.readers", "raysum.metrics"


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
    try:
        return point.load()
    except Exception as error:  # Importing another package can fail in any way.
        raise UsageError(f"{point.value}, which is {name!r} in {group}, can't be loaded: {first_line(error)}") from None
