import os

import pytest
from hypothesis import settings

import raysum  # noqa: F401 (sets the environment before any library reads it)
from tests.support.models import write_encoder
from tests.support.papers import write_splits
from tests.support.pipeline import build_corpus

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The tests start their own Ray and MLflow, and load no model from a hub.
for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
os.environ["HF_HUB_OFFLINE"] = "1"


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
