"""The extractor that comes with the package."""

from pathlib import Path

from raysum.storage.location import Location

BUILT_IN = "builtin"
BUILT_IN_FOLDER = Location.of(Path(__file__).with_name("builtin"))


def is_built_in(model: Location) -> bool:
    return model == BUILT_IN_FOLDER


def name_for_workers(model: Location) -> str:
    """Each node has its own copy of the built-in model, wherever raysum is installed there."""
    return BUILT_IN if is_built_in(model) else model.uri
