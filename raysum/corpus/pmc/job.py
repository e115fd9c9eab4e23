"""One run of `fetch`: what is still to do, and the account of every id."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from raysum.corpus.pmc.bucket import Bucket, Refused, Unavailable
from raysum.corpus.pmc.download import Download, Outcome, Wanted
from raysum.corpus.pmc.ids import IdList
from raysum.errors import RaysumError, UsageError
from raysum.progress import progress
from raysum.storage.formats import FETCH
from raysum.storage.lease import lease

# Hidden, like the format's file, so that `prepare` can be given the whole folder.
REPORT_FILE = ".skipped.tsv"

BATCH = 64
# With this many downloads in a row failing, the fault isn't the articles'.
_OUTAGE = BATCH

RunBatches = Callable[[Sequence[Sequence[Wanted]]], Iterable[list[Outcome]]]


@dataclass(frozen=True)
class FetchResult:
    folder: str
    fetched: int
    present: int
    """Articles that an earlier run had fetched."""
    skipped: dict[str, str]
    """The cause for each id, or line of a list, that gave no article."""
    failed: int
    """How many of those weren't left out by choice."""
    report: str
    """The file that lists `skipped`."""


def fetch_articles(download: Download, ids: IdList, run_batches: RunBatches) -> FetchResult:
    out = download.out
    states: Counter[str] = Counter(missing=len(ids.bad_lines))
    skipped = {line.source: line.cause for line in ids.bad_lines}
    with lease(out):
        _check_licences(download)
        try:
            with progress("Fetching", download.settings.first or len(ids.splits)) as update:
                for outcome in _Job(download, run_batches).outcomes(ids):
                    states[outcome.state] += 1
                    if outcome.cause:
                        skipped[outcome.id] = outcome.cause
                    update(states.total() - (states["excluded"] if download.settings.first else 0), "")
        except (Refused, Unavailable) as error:
            raise RaysumError(f"can't read the bucket at {download.settings.url}: {error}") from None
        finally:
            if states.total():
                lines = ["id\tcause", *(f"{id}\t{' '.join(cause.split())}" for id, cause in skipped.items()), ""]
                (out / REPORT_FILE).write_bytes("\n".join(lines).encode(errors="backslashreplace"))
    failed = states["missing"] + states["unavailable"]
    return FetchResult(out.uri, states["fetched"], states["present"], skipped, failed, (out / REPORT_FILE).uri)


def _check_licences(download: Download) -> None:
    """What is already there isn't looked at again, so it must have passed a filter at least as strict."""
    wanted = set(download.settings.licences)
    if wanted and FETCH.is_at(download.out):
        earlier = FETCH.read(download.out)["licences"]
        if not earlier or not wanted >= set(earlier):
            allowed = ", ".join(earlier) or "any licence"
            raise UsageError(f"{download.out} was fetched with {allowed}; a stricter filter needs another folder")


class _Job:
    def __init__(self, download: Download, run_batches: RunBatches) -> None:
        self._download, self._run_batches = download, run_batches
        self._bucket = Bucket(download.settings)
        self._present = cache(self._list_folder)
        self._begun = False
        self._failures_in_a_row = 0

    def outcomes(self, ids: IdList) -> Iterator[Outcome]:
        left = self._download.settings.first
        candidates: Iterator[Wanted] = iter(ids.splits.items())
        if not ids.splits:
            candidates = ((id, None) for id in self._bucket.ids())
        # An excluded article gives its place to the next. A failed one keeps it, so that a rerun ends the same.
        while wanted := list(islice(candidates, left)):
            for outcome in self._round(wanted):
                if left is not None and outcome.state != "excluded":
                    left -= 1
                yield outcome

    def _list_folder(self, split: str | None) -> set[str]:
        return {file.name for file in self._download.folder(split).children()}

    def _round(self, wanted: list[Wanted]) -> Iterator[Outcome]:
        to_do = []
        for id, split in wanted:
            if f"{id}.xml" in self._present(split):
                yield Outcome(id, "present")
            else:
                to_do.append((id, split))
        if not to_do:
            return
        if not self._begun:
            self._bucket.check()
            FETCH.write(self._download.out, {"licences": self._download.settings.licences})
            self._begun = True
        for outcomes in self._run_batches([to_do[start : start + BATCH] for start in range(0, len(to_do), BATCH)]):
            yield from outcomes
            for outcome in outcomes:
                self._failures_in_a_row = self._failures_in_a_row + 1 if outcome.state == "unavailable" else 0
            if self._failures_in_a_row >= _OUTAGE:
                raise RaysumError(
                    f"stopped after {self._failures_in_a_row} failures in a row ({outcomes[-1].cause}). "
                    "The same command again resumes"
                )
