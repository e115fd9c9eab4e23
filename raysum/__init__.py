"""Summarize long scientific papers, and train the models that do it.

The names in `__all__` are the Python interface, and `raysum.extend` has what a plugin needs. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raysum.errors import InputError, RaysumError, UsageError
from raysum.paper import Paper, Section, Sentence, Summary, SummarySentence

if TYPE_CHECKING:
    from raysum.api.demo import demo
    from raysum.api.evaluate import evaluate
    from raysum.api.fetch import fetch
    from raysum.api.prepare import prepare
    from raysum.api.read import read
    from raysum.api.summarize import Summarizer, summarize
    from raysum.api.train import train
    from raysum.api.tune import tune
    from raysum.api.ui import ui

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


def __getattr__(name: str) -> Any:
    """Each function is imported at its first use, so that `raysum --help` and `raysum read` start at once."""
    if name not in __all__:
        raise AttributeError(f"module 'raysum' has no attribute {name!r}")
    return getattr(import_module(f"raysum.api.{'summarize' if name == 'Summarizer' else name}"), name)


def __dir__() -> list[str]:
    return __all__
