"""Downloading a batch of articles, wherever that runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from raysum.config.fetch import FetchSettings, licence_name
from raysum.corpus.pmc.bucket import Bucket, Refused, Unavailable
from raysum.storage.location import Location

_THREADS = 8

Wanted = tuple[str, str | None]
"""An id and its split."""


class Outcome(NamedTuple):
    id: str
    state: Literal["fetched", "present", "excluded", "missing", "unavailable"]
    """An `excluded` article was left out by choice. Only an `unavailable` one may go better next time."""
    cause: str = ""


@dataclass(frozen=True)
class Download:
    settings: FetchSettings
    out: Location

    def folder(self, split: str | None) -> Location:
        return self.out / split if split else self.out

    def run(self, batch: Sequence[Wanted]) -> list[Outcome]:
        with ThreadPoolExecutor(_THREADS) as threads:
            return list(threads.map(partial(self._outcome, Bucket(self.settings)), batch))

    def _outcome(self, bucket: Bucket, wanted: Wanted) -> Outcome:
        try:
            return self._article(bucket, *wanted)
        except Refused as error:
            return Outcome(wanted[0], "missing", f"can't be fetched: {error}")
        except Unavailable as error:
            return Outcome(wanted[0], "unavailable", f"the download failed: {error}")

    def _article(self, bucket: Bucket, id: str, split: str | None) -> Outcome:
        version = bucket.newest_version(id)
        if version is None:
            return Outcome(id, "missing", "not in the bucket")
        metadata = bucket.metadata(id, version)
        licence = str(metadata.get("license_code") or "none stated")
        if metadata.get("is_retracted"):
            return Outcome(id, "excluded", "retracted")
        if not metadata.get("is_pmc_openaccess"):
            return Outcome(id, "excluded", "not in the open-access subset")
        if self.settings.licences and licence_name(licence) not in self.settings.licences:
            return Outcome(id, "excluded", f"another licence: {licence}")
        if not metadata.get("xml_url"):
            return Outcome(id, "excluded", "it has no XML")
        (self.folder(split) / f"{id}.xml").write_bytes(bucket.xml(str(metadata["xml_url"])))
        return Outcome(id, "fetched")
