import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

import pytest
import requests

from tests.cluster.harness import Cluster, wait_until
from tests.support.ranks import free_port


@dataclass(frozen=True)
class Bucket:
    port: int
    secret: str = "made-up-secret-4c1f9e"

    def uri(self, path):
        return f"s3://papers/{path}?endpoint_override=127.0.0.1:{self.port}&scheme=http&region=us-east-1"

    def create(self):
        with suppress(requests.ConnectionError):
            return requests.put(f"http://127.0.0.1:{self.port}/papers", timeout=60).ok
        return False


@pytest.fixture(scope="module")
def bucket():
    """A bucket on moto's S3 server, with its credentials in the environment."""
    bucket = Bucket(free_port())
    variables = {
        "AWS_ACCESS_KEY_ID": "made-up-id",
        "AWS_SECRET_ACCESS_KEY": bucket.secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{bucket.port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-m", "moto.server", "--host=127.0.0.1", f"--port={bucket.port}"]
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: server.poll() is not None or bucket.create())
                assert server.poll() is None, "moto's server didn't start"
                yield bucket
            finally:
                server.kill()


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory):
    """A head and two worker nodes of one CPU each. Only the nodes have the bucket's credentials."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), dict(os.environ))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.command("stop")
