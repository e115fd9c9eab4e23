"""`raysum tune`."""

import raysum
from raysum.cli import options
from raysum.progress import show


def tune(config: options.ConfigFile, overrides: options.Overrides = None, verbose: options.Verbose = False) -> None:
    """Search over config keys, a training run per trial. The same command again resumes."""
    from raysum.sweeps.ranking import ranking_table

    result = raysum.tune(config, overrides or ())
    show(f"{ranking_table(result.trials)}\n\nBest model: {result.model}\nIts config: {result.best_config}")
