"""A bucket on moto's S3 server."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
import requests

from tests.support.processes import wait_for
from tests.support.ranks import free_port

# The client would retry a 503 by itself, and raysum would never see it.
_REFUSAL = b"HTTP/1.1 409 Conflict\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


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


@contextmanager
def failing_once(bucket, name):
    """Yields a function like `bucket.uri`. The server refuses the first write to a key with `name` in it."""
    failed = threading.Event()

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", bucket.port)) as server, suppress(ConnectionError):
                while data := (side := select([self.request, server], [], [])[0][0]).recv(1 << 16):
                    if re.match(rf"(PUT|POST) \S*{name}".encode(), data) and not failed.is_set():
                        failed.set()
                        self.request.sendall(_REFUSAL)
                        return
                    (server if side is self.request else self.request).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield Bucket(proxy.server_address[1]).uri
        finally:
            proxy.shutdown()
    assert failed.is_set()
