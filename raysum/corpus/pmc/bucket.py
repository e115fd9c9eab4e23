"""Reading PMC's public bucket. Requests are unsigned, so no credentials are ever looked for."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import Any
from urllib.parse import parse_qs, urlsplit

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from raysum.config.fetch import FetchSettings
from raysum.errors import first_line

_VERSION = re.compile(r"(PMC\d+)\.(\d+)/")
_ATTEMPTS = 5
_PAGE_SIZE = 1000
_CLIENT = Config(
    signature_version=UNSIGNED,
    region_name="us-east-1",
    connect_timeout=10,
    # The "standard" mode wouldn't try again after a mirror's HTTP 429.
    retries={"mode": "legacy", "total_max_attempts": _ATTEMPTS},
    # The user's own AWS settings could otherwise send these requests elsewhere, or to the metadata address.
    ignore_configured_endpoint_urls=True,
    defaults_mode="legacy",
)


class Refused(Exception):
    """The bucket's answer is final: asking again wouldn't help."""


class Unavailable(Exception):
    """A fault that may pass."""


@contextmanager
def _asking_for(what: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        status, code = error.response["ResponseMetadata"]["HTTPStatusCode"], error.response["Error"].get("Code")
        answer = f"HTTP {status}{f' {code}' if code and code != str(status) else ''} for {what}"
        raise (Unavailable if status >= 500 or status in (408, 429) else Refused)(answer) from None
    except (BotoCoreError, ResponseParserError) as error:
        raise Unavailable(first_line(error)) from None


class Bucket:
    def __init__(self, settings: FetchSettings) -> None:
        self._name = settings.bucket
        with _asking_for("a client"):
            self._client = boto3.Session().client("s3", endpoint_url=settings.endpoint, config=_CLIENT)

    def check(self) -> None:
        next(self._pages(MaxKeys=1))

    def ids(self) -> Iterator[str]:
        """Every article once, in the bucket's order, listed only as far as it is consumed."""
        return (id for id, _ in groupby(id for id, _ in self._versions("PMC")))

    def newest_version(self, id: str) -> int | None:
        return max((version for _, version in self._versions(f"{id}.")), default=None)

    def metadata(self, id: str, version: int) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(found := json.loads(self._download(f"metadata/{id}.{version}.json")), dict):
                return found
        raise Refused("the metadata isn't a JSON object")

    def xml(self, url: str) -> bytes:
        """`url` is a metadata's `xml_url`. Only its key is used: a mirror's metadata still names the original."""
        parts = urlsplit(url)
        key, checksums = parts.path.lstrip("/"), parse_qs(parts.query).get("md5")
        if not checksums or not _VERSION.match(key) or ".." in key:
            raise Refused(f"the metadata's xml_url isn't an article's key with a checksum ({url})")
        return self._download(key, checksums[0].lower())

    def _versions(self, prefix: str) -> Iterator[tuple[str, int]]:
        for page in self._pages(Prefix=prefix, Delimiter="/", MaxKeys=_PAGE_SIZE):
            matches = (_VERSION.fullmatch(folder["Prefix"]) for folder in page.get("CommonPrefixes", ()))
            yield from ((match[1], int(match[2])) for match in matches if match)

    def _pages(self, **query: object) -> Iterator[dict[str, Any]]:
        with _asking_for("a listing"):
            for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, **query):
                # boto3 takes any XML for a listing, and would end one that is cut short without a word.
                if "Name" not in page or (page.get("IsTruncated") and "NextContinuationToken" not in page):
                    raise Refused("the answer isn't a whole S3 listing")
                yield page

    def _download(self, key: str, md5: str | None = None) -> bytes:
        """boto3 repeats a request that fails, but not one whose contents then arrive cut short or garbled."""
        for _ in range(_ATTEMPTS):
            with _asking_for(key):
                body = self._client.get_object(Bucket=self._name, Key=key)["Body"]
            with suppress(BotoCoreError):
                data = body.read()
                if md5 in (None, hashlib.md5(data, usedforsecurity=False).hexdigest()):
                    return data
        raise Unavailable(f"cut short or with a wrong checksum, in {_ATTEMPTS} attempts")
