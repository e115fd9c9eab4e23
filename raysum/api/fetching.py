"""Downloading articles."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cache

from raysum.api.arguments import Name, as_list
from raysum.config.fetch import PMC_BUCKET, FetchSettings
from raysum.config.loading import validate
from raysum.corpus.pmc.download import Download, Outcome, Wanted
from raysum.corpus.pmc.ids import read_ids
from raysum.corpus.pmc.job import FetchResult, RunBatches, fetch_articles
from raysum.errors import UsageError
from raysum.progress import say
from raysum.storage.location import Location

# Below this, starting Ray would be much of the run.
_RAY_FROM = 5000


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
        def on_ray() -> RunBatches:
            from raysum.distributed.fetch import downloading_on_ray

            return stack.enter_context(downloading_on_ray(download))

        def run_batches(batches: Sequence[Sequence[Wanted]]) -> Iterable[list[Outcome]]:
            large = sum(map(len, batches)) >= _RAY_FROM
            return on_ray()(batches) if (large if ray is None else ray) else map(download.run, batches)

        return fetch_articles(download, listed, run_batches)
