"""A config file or mapping, with its overrides, as checked settings."""

from collections.abc import Mapping
from typing import Any

from raysum.api.arguments import Name
from raysum.config.loading import Overrides, read_yaml, validate, with_overrides
from raysum.config.sweep import SweepBlock
from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.storage.location import Location
from raysum.sweeps.trials import Sweep


def _read_config(config: Name | Mapping[str, Any], overrides: Overrides) -> tuple[dict[str, Any], str]:
    """The values, and what to call them in a message."""
    values, source = (config, "config") if isinstance(config, Mapping) else (read_yaml(config), str(config))
    return with_overrides(values, overrides), source


def load_training_config(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> TrainConfig:
    values, source = _read_config(config, overrides)
    if "sweep" in values:
        raise UsageError(f"{source} has a sweep block, so it is for `raysum tune`")
    return _checked(values, source)


def load_sweep(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> Sweep:
    values, source = _read_config(config, overrides)
    settings = validate(SweepBlock, {key: values.pop(key) for key in ["sweep"] if key in values}, source).sweep
    return Sweep(_checked(values, source), settings)


def _checked(values: Mapping[str, Any], source: str) -> TrainConfig:
    checked = validate(TrainConfig, values, source)
    # Paths are made absolute here, because workers run in other folders.
    places = {key: Location.of(path).uri for key in ("corpus", "output", "cache") if (path := getattr(checked, key))}
    return checked.model_copy(update=places)
