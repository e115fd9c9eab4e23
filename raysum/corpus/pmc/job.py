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

# The name is hidden, so that `prepare` skips this file when it is given the whole folder.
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
                for outcome in _outcomes(download, ids, run_batches):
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
    """Articles that are already there aren't looked at again, so they must have passed a filter at least as strict."""
    wanted = set(download.settings.licences)
    if wanted and FETCH.is_at(download.out):
        earlier = FETCH.read(download.out)["licences"]
        if not earlier or not wanted >= set(earlier):
            allowed = ", ".join(earlier) or "any licence"
            raise UsageError(f"{download.out} was fetched with {allowed}; a stricter filter needs another folder")


def _outcomes(download: Download, ids: IdList, run_batches: RunBatches) -> Iterator[Outcome]:
    bucket, left = Bucket(download.settings), download.settings.first
    candidates: Iterator[Wanted] = iter(ids.splits.items()) if ids.splits else ((id, None) for id in bucket.ids())
    files_of = cache(lambda split: {file.name for file in download.folder(split).children()})
    begun, failures_in_a_row = False, 0
    # With `--first`, an excluded article gives its place to the next, so there may be several rounds.
    # A failed article keeps its place, so that running again ends with the same articles.
    while wanted := list(islice(candidates, left)):
        to_do, excluded = [], 0
        for id, split in wanted:
            if f"{id}.xml" in files_of(split):
                yield Outcome(id, "present")
            else:
                to_do.append((id, split))
        if not to_do:
            return
        if not begun:
            bucket.check()
            FETCH.write(download.out, {"licences": download.settings.licences})
            begun = True
        for outcomes in run_batches([to_do[start : start + BATCH] for start in range(0, len(to_do), BATCH)]):
            for outcome in outcomes:
                yield outcome
                excluded += outcome.state == "excluded"
                failures_in_a_row = failures_in_a_row + 1 if outcome.state == "unavailable" else 0
            if failures_in_a_row >= _OUTAGE:
                raise RaysumError(
                    f"stopped after {failures_in_a_row} failures in a row ({outcomes[-1].cause}). "
                    "The same command again resumes"
                )
        left = excluded
