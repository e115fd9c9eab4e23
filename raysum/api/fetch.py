"""`fetch`: download open-access articles from PMC."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cache

from raysum.api.arguments import Name, as_list
from raysum.config.fetch import PMC_BUCKET, FetchSettings
from raysum.config.loading import validate
from raysum.corpus.pmc.download import Download, Outcome, Wanted
from raysum.corpus.pmc.ids import read_ids
from raysum.corpus.pmc.job import FetchResult, fetch_articles
from raysum.distributed.capacity import require_shared
from raysum.distributed.fanout import map_items
from raysum.distributed.session import ray_session
from raysum.errors import UsageError
from raysum.progress import say
from raysum.storage.location import Location

# With fewer articles than this, starting Ray would take much of the run.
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
        def start_ray() -> None:
            stack.enter_context(ray_session())
            require_shared(writable=download.out)

        def run_batches(batches: Sequence[Sequence[Wanted]]) -> Iterable[list[Outcome]]:
            if ray or (ray is None and sum(map(len, batches)) >= _RAY_FROM):
                start_ray()
                return map_items(download.run, batches)
            return map(download.run, batches)

        return fetch_articles(download, listed, run_batches)
