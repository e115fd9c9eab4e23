"""`fetch`: download open-access articles from PMC."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cache, partial

import pyarrow as pa

from raysum.api.arguments import Name, as_list
from raysum.config.fetch import PMC_BUCKET, FetchSettings
from raysum.config.loading import validate
from raysum.corpus.pmc.download import Download, Outcome, Wanted
from raysum.corpus.pmc.ids import read_ids
from raysum.corpus.pmc.job import FetchResult, fetch_articles
from raysum.distributed.capacity import require_shared
from raysum.distributed.datasets import map_tables
from raysum.distributed.session import ray_session
from raysum.errors import UsageError
from raysum.progress import say
from raysum.steps import Step
from raysum.storage.location import Location

# With fewer articles than this, starting Ray would take much of the run.
_RAY_FROM = 5000
_WANTED = pa.struct({"id": pa.string(), "split": pa.string()})


def fetch(
    ids: Name | Iterable[Name] = (),
    *,
    out: Name,
    first: int | None = None,
    licences: str | Iterable[str] = (),
    bucket: str = PMC_BUCKET,
    endpoint: str | None = None,
    ray: bool | None = None,
) -> FetchResult:
    """Download PMC open-access articles into `out`, or resume. `ids` holds PMC ids, or names files of them."""
    allowed = [licences] if isinstance(licences, str) else list(licences)
    values = {"first": first, "licences": allowed, "bucket": bucket, "endpoint": endpoint}
    download = Download(validate(FetchSettings, values, "fetch"), Location.of(out))
    listed = read_ids(as_list(ids))
    if not listed.splits and first is None:
        raise UsageError("fetch needs PMC ids, a file of them, or --first N")
    if listed.caution:
        say(listed.caution)

    with ExitStack() as stack:

        @cache
        def start_ray() -> None:
            stack.enter_context(ray_session())
            require_shared(writable=download.out)

        def run_batches(batches: Sequence[Sequence[Wanted]]) -> Iterable[list[Outcome]]:
            if ray or (ray is None and sum(map(len, batches)) >= _RAY_FROM):
                start_ray()
                return _on_ray(download, batches)
            return map(download.run, batches)

        return fetch_articles(download, listed, run_batches)


def _on_ray(download: Download, batches: Sequence[Sequence[Wanted]]) -> Iterable[list[Outcome]]:
    tables = [pa.Table.from_struct_array(pa.array(batch, _WANTED)) for batch in batches]
    for outcomes in map_tables("fetch", tables, Step("download", partial(_download, download))):
        yield [Outcome(**row) for row in outcomes.to_pylist()]


def _download(download: Download, wanted: pa.Table) -> pa.Table:
    outcomes = download.run([(row["id"], row["split"]) for row in wanted.to_pylist()])
    return pa.Table.from_pylist([outcome._asdict() for outcome in outcomes])
