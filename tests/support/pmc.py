"""A bucket with PMC's layout, on a loopback S3 server, and a relay in front of it that can misbehave."""

import hashlib
import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import requests

from tests.support.papers import make_paper, to_jats


class Mirror:
    def __init__(self, server):
        self.endpoint = f"http://127.0.0.1:{server.port}"
        self.name = f"mirror-{uuid.uuid4().hex}"
        self._client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id="made-up-id",
            aws_secret_access_key=server.secret,
        )
        self._client.create_bucket(Bucket=self.name, ACL="public-read")

    @property
    def options(self):
        return {"bucket": self.name, "endpoint": self.endpoint}

    def put(self, key, data):
        self._client.put_object(Bucket=self.name, Key=key, Body=data, ACL="public-read")

    def add(self, number, version=1, xml=None, **metadata):
        name, xml = f"PMC{number}.{version}", xml or to_jats(make_paper(number)).encode()
        url = f"s3://{self.name}/{name}/{name}.xml?md5={hashlib.md5(xml).hexdigest()}"
        usual = {"license_code": "CC BY", "is_pmc_openaccess": True, "is_retracted": False, "xml_url": url}
        self.put(f"{name}/{name}.xml", xml)
        self.put(f"metadata/{name}.json", json.dumps(usual | metadata).encode())


@contextmanager
def relay(mirror, fault):
    """Yields its endpoint and each request's path and headers. `fault(path)` is None, a status, "cut" or "garble"."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, dict(self.headers)))
            answer = requests.get(mirror.endpoint + self.path, timeout=60)
            how = fault(self.path)
            status, body = (how, b"") if isinstance(how, int) else (answer.status_code, answer.content)
            self.send_response(status)
            self.send_header("Location", mirror.endpoint + self.path)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"cut": body[:9], "garble": body[::-1]}.get(how, body))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()
