"""A bucket on moto's S3 server."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest
import requests

from tests.support.processes import wait_for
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


@contextmanager
def served_bucket():
    """The bucket's credentials are in the environment during the block."""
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
                wait_for(lambda: server.poll() is not None or bucket.create())
                assert server.poll() is None, "moto's server didn't start"
                yield bucket
            finally:
                server.kill()
