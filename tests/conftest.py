import os

# Before torch is imported. Toy models gain nothing from threads, which spin on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"

from contextlib import suppress

import pytest

from raysum.environment import apply_environment
from raysum.storage.location import Location
from raysum.training.run_folder import RunFolder
from tests.support.models import extractor_config, write_encoder
from tests.support.papers import write_splits
from tests.support.pipeline import build_corpus, set_up_run
from tests.support.ranks import RankPool

# tests/gpu runs where few packages are installed, so what it doesn't need is optional here, or imported by a fixture.
with suppress(ModuleNotFoundError):
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
    settings.load_profile("seeded")

# The tests start their own Ray and MLflow, and load no model from a hub.
for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
os.environ["HF_HUB_OFFLINE"] = "1"
# They also call those libraries directly, which mustn't phone home either.
apply_environment()

# Two processes take a file each, in turn. With the longest files first, neither is left to finish alone.
LONGEST_FILES = [f"test_{name}.py" for name in ("failures", "jobs", "data_jobs", "tune", "demo", "stored", "plugins")]


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run tests/gpu on a GPU, and fail if there is none")


def pytest_configure(config):
    if config.getoption("--gpu"):
        from benchmarks.gpu.process import why_no_gpu

        if cause := why_no_gpu():
            raise pytest.UsageError(cause)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (*LONGEST_FILES, item.path.name).index(item.path.name))


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def articles(tmp_path_factory):
    """A folder of JATS files, in train, val and test."""
    return write_splits(tmp_path_factory.mktemp("articles"))


@pytest.fixture(scope="session")
def corpus(articles, tmp_path_factory):
    return build_corpus([articles], tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def model(corpus, encoder, tmp_path_factory):
    """An extractor's bundle, with untrained heads."""
    from raysum.api.configs import load_training_config

    config = load_training_config(extractor_config(corpus.location, tmp_path_factory.mktemp("run"), encoder))
    set_up_run(config)
    return RunFolder(Location.of(config.output)).initial_model.uri


@pytest.fixture(scope="session")
def labeller(corpus, encoder, tmp_path_factory):
    """A role labeller's bundle, untrained."""
    from raysum.api.configs import load_training_config

    values = extractor_config(corpus.location, tmp_path_factory.mktemp("labeller"), encoder)
    config = load_training_config(values, ["model.task=roles"])
    set_up_run(config)
    return RunFolder(Location.of(config.output)).initial_model.uri


@pytest.fixture(scope="session")
def pool():
    ranks = RankPool()
    yield ranks
    ranks.close()


@pytest.fixture(scope="module")
def bucket():
    """An empty bucket on a local S3 server, with its credentials in the environment."""
    from tests.support.s3 import served_bucket

    with served_bucket() as bucket:
        yield bucket
