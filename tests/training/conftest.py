import itertools

import pytest

from raysum.api.configs import load_training_config
from tests.support.models import extractor_config
from tests.support.pipeline import set_up_run


@pytest.fixture(scope="session")
def train(pool, corpus, encoder, tmp_path_factory):
    """Runs the loop with dotted overrides. Returns the config, the outcome and the events."""
    folder, numbers = tmp_path_factory.mktemp("runs"), itertools.count()

    def run(*overrides, crash_at=None, stop_at=None):
        merged = {key: value for part in overrides for key, value in part.items()}
        config = load_training_config(extractor_config(corpus.location, folder / str(next(numbers)), encoder), merged)
        return config, *pool.run(config, set_up_run(config), crash_at, stop_at)

    return run
