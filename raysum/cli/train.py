"""`raysum train`."""

from typing import Annotated

import typer

import raysum
from raysum.cli import options
from raysum.progress import show

_CHECK = "Do all but train: try the largest batch on the workers, and print the peak memory and the estimated time."


def train(
    config: options.ConfigFile,
    overrides: options.Overrides = None,
    check: Annotated[bool, typer.Option("--check", help=_CHECK)] = False,
    verbose: options.Verbose = False,
) -> None:
    """Train a model. The same command again resumes."""
    if check:
        from raysum.api.check import check_training

        show(check_training(config, overrides or ()))
        return

    from raysum.evaluation.tables import validation_scores

    result = raysum.train(config, overrides or ())
    show(
        f"{result.model}: step {result.best_step} of {result.steps}, validation {validation_scores(result.validation)}"
    )
