"""Summarize long scientific papers, and train the models that do it.

The names in `__all__` are the Python interface. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raysum.environment import apply_environment
from raysum.errors import InputError, RaysumError, UsageError
from raysum.paper import Paper, Section, Sentence, Summary, SummarySentence

if TYPE_CHECKING:
    from raysum.api.demo import demo
    from raysum.api.evaluation import evaluate
    from raysum.api.fetching import fetch
    from raysum.api.reading import Summarizer, read, summarize
    from raysum.api.training import prepare, train, tune, ui

__all__ = [
    "InputError",
    "Paper",
    "RaysumError",
    "Section",
    "Sentence",
    "Summarizer",
    "Summary",
    "SummarySentence",
    "UsageError",
    "demo",
    "evaluate",
    "fetch",
    "prepare",
    "read",
    "summarize",
    "train",
    "tune",
    "ui",
]

# Imported at first use, so that `raysum --help` and `raysum read` start at once.
_HOMES = {
    "demo": "demo",
    "evaluate": "evaluation",
    "fetch": "fetching",
    **dict.fromkeys(("Summarizer", "read", "summarize"), "reading"),
    **dict.fromkeys(("prepare", "train", "tune", "ui"), "training"),
}

apply_environment()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'raysum' has no attribute {name!r}")
    return getattr(import_module(f"raysum.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
