"""`fetch` on Ray Data."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from raysum.corpus.pmc.download import Download
from raysum.corpus.pmc.job import RunBatches
from raysum.distributed.capacity import require_shared
from raysum.distributed.fanout import map_items
from raysum.distributed.session import ray_session


@contextmanager
def downloading_on_ray(download: Download) -> Iterator[RunBatches]:
    with ray_session():
        require_shared(writable=download.out)
        yield partial(map_items, download.run)
