import os

import pytest

from tests.cluster.harness import Cluster


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory):
    """A head and two worker nodes of one CPU each. Only the nodes have the bucket's credentials."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), dict(os.environ))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.command("stop")
