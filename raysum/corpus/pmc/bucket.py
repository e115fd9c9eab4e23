"""Reading PMC's public bucket. Requests are plain and unsigned, so no credentials are ever looked for."""

import hashlib
import json
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

import requests
from lxml import etree

from raysum.errors import first_line

T = TypeVar("T")

_VERSION = re.compile(r"(PMC\d+)\.(\d+)/")
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_TIMEOUT_SECONDS = (10, 60)


class Refused(Exception):
    """The bucket's answer is final: asking again wouldn't help."""


class Unavailable(Exception):
    """A fault that may pass."""


@dataclass(frozen=True)
class Patience:
    attempts: int = 5
    first_pause: float = 1.0
    """In seconds. Each pause is about twice the one before."""

    def pauses(self) -> list[float]:
        # Jittered, so that workers which were throttled together don't return together.
        return [self.first_pause * 2**attempt * random.uniform(0.75, 1.25) for attempt in range(self.attempts - 1)]


class Bucket:
    def __init__(self, url: str, session: requests.Session, patience: Patience, page_size: int = 1000) -> None:
        self._url, self._session, self._patience, self._page_size = url, session, patience, page_size

    def check(self) -> None:
        self._get("", _listing, {"list-type": "2", "max-keys": "1"})

    def ids(self) -> Iterator[str]:
        """Every article once, in the bucket's order, listed only as far as it is consumed."""
        return (id for id, _ in groupby(id for id, _ in self._versions("PMC")))

    def newest_version(self, id: str) -> int | None:
        return max((version for _, version in self._versions(f"{id}.")), default=None)

    def metadata(self, id: str, version: int) -> dict[str, Any]:
        return self._get(f"metadata/{id}.{version}.json", _json_object)

    def xml(self, url: str) -> bytes:
        """`url` is a metadata's `xml_url`. Only its key is used: a mirror's metadata still names the original."""
        parts = urlsplit(url)
        key, expected = parts.path.lstrip("/"), parse_qs(parts.query).get("md5")
        if not expected or not _VERSION.match(key) or ".." in key:
            raise Refused(f"the metadata's xml_url isn't an article's key with a checksum ({url})")

        def verified(data: bytes) -> bytes:
            if hashlib.md5(data, usedforsecurity=False).hexdigest() != expected[0].lower():
                raise Unavailable("the checksum doesn't match")
            return data

        return self._get(key, verified)

    def _versions(self, prefix: str) -> Iterator[tuple[str, int]]:
        query = {"list-type": "2", "prefix": prefix, "delimiter": "/", "max-keys": str(self._page_size)}
        while True:
            page = self._get("", _listing, query)
            for folder in page.iterfind("{*}CommonPrefixes/{*}Prefix"):
                if match := _VERSION.fullmatch(folder.text or ""):
                    yield match[1], int(match[2])
            if page.findtext("{*}IsTruncated") != "true":
                return
            token = page.findtext("{*}NextContinuationToken")
            if not token or token == query.get("continuation-token"):
                raise Refused("the listing is cut short, and doesn't say how to go on")
            query["continuation-token"] = token

    def _get(self, key: str, read: Callable[[bytes], T], query: Mapping[str, str] | None = None) -> T:
        pauses = self._patience.pauses()
        while True:
            try:
                return read(self._request(key, query))
            except Unavailable as error:
                if not pauses:
                    raise Unavailable(f"{error}, after {self._patience.attempts} attempts") from None
                time.sleep(pauses.pop(0))

    def _request(self, key: str, query: Mapping[str, str] | None) -> bytes:
        try:
            # A redirect would lead to a host that the user didn't name.
            response = self._session.get(
                f"{self._url}/{quote(key)}", params=query, timeout=_TIMEOUT_SECONDS, allow_redirects=False
            )
        except requests.RequestException as error:
            raise Unavailable(_root_cause(error)) from None
        if response.status_code == 200:
            return response.content
        code = re.search(rb"<Code>(\w+)</Code>", response.content)
        answer = f"HTTP {response.status_code} {code[1].decode() if code else response.reason} for {key or 'a listing'}"
        raise (Unavailable if response.status_code in _TRANSIENT else Refused)(answer)


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or first_line(error)


def _listing(data: bytes) -> etree._Element:
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        root = None
    if root is None or etree.QName(root).localname != "ListBucketResult":
        raise Refused("the answer isn't an S3 listing")
    return root


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise Refused("the metadata isn't a JSON object")
    return value
