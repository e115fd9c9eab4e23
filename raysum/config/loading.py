"""YAML files and dotted overrides in, checked settings or a one-line cause out."""

import copy
import difflib
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from raysum.errors import Unreadable, UsageError, first_line, redact
from raysum.storage.decoding import decode
from raysum.storage.location import Location

S = TypeVar("S", bound=BaseModel)
Overrides = Mapping[str, Any] | Iterable[str]
"""Dotted keys with their values, or `key=value` strings."""


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # Of a key that is given twice, YAML would keep the last value and say nothing.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# PyYAML reads 1e-4 as text, and a folder named 2026-01-31 as a date.
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), "-+0123456789")
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def _parse(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UsageError(f"{source}: {line}{error.problem}") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{source}: {first_line(error)}") from None


def read_yaml(path: str | os.PathLike[str] | Location) -> dict[str, Any]:
    file = Location.of(path)
    if not file.info().is_file:
        raise UsageError(f"{file}: no such config file")
    try:
        values = _parse(decode(file.read_bytes()).replace("\xa0", " "), str(file))
    except Unreadable as error:
        raise UsageError(f"{file}: {error}") from None
    if not isinstance(values, dict):
        raise UsageError(f"{file}: a config is a YAML mapping of keys to values")
    return values


def parse_overrides(overrides: Overrides) -> dict[str, Any]:
    if isinstance(overrides, Mapping):
        return {key: os.fspath(v) if isinstance(v, os.PathLike) else v for key, v in overrides.items()}
    parsed = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key:
            raise UsageError(f"{override!r}: an override has the form key=value")
        # A path is taken as typed: it may hold "#" or ": ".
        parsed[key] = text if key in ("corpus", "output") else _parse(text, override)
    return parsed


def with_overrides(values: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    result = copy.deepcopy(dict(values))
    for key, value in parse_overrides(overrides).items():
        *path, last = key.split(".")
        block: Any = result
        try:
            for name in path:
                block = block[int(name)] if isinstance(block, list) else block.setdefault(name, {})
            block[int(last) if isinstance(block, list) else last] = copy.deepcopy(value)
        except (AttributeError, IndexError, TypeError, ValueError):
            raise UsageError(f"{key}: {'.'.join(path)} has no such key") from None
    return result


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys as dotted ones."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def validate(kind: type[S], values: Mapping[str, Any], source: str) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, which is the less helpful of the two.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise UsageError(redact(f"{source}: " + "; ".join(_describe(kind, f) for f in faults[:3]))) from None


def _describe(kind: type[BaseModel], fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(key, _keys(kind), n=1, cutoff=0.75)
        return f"unknown key {key}" + (f" (did you mean {similar[0]}?)" if similar else "")
    if fault["type"] == "missing":
        return f"{key} is required"
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "value_error" and not isinstance(fault["input"], dict):
        message += f", not {fault['input']!r}"
    return f"{key}: {message}" if key else message


def _keys(annotation: Any, prefix: str = "") -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys(inner, prefix)]
    fields = annotation.model_fields.items()
    return [key for name, field in fields for key in (prefix + name, *_keys(field.annotation, f"{prefix}{name}."))]
