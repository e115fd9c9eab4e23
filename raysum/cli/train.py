"""`raysum train`."""

import raysum
from raysum.cli import options
from raysum.progress import show


def train(config: options.ConfigFile, overrides: options.Overrides = None, verbose: options.Verbose = False) -> None:
    """Train a model. The same command again resumes."""
    from raysum.evaluation.tables import validation_scores

    result = raysum.train(config, overrides or ())
    show(
        f"{result.model}: step {result.best_step} of {result.steps}, validation {validation_scores(result.validation)}"
    )
