"""Summarizing many files on Ray Data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from raysum.config.prepare import Columns
from raysum.corpus.staging import document_batches, group_sources
from raysum.distributed.capacity import require_shared, uses_gpu
from raysum.distributed.fanout import map_with_setup
from raysum.distributed.session import ray_session
from raysum.errors import InputError
from raysum.inference.summarizer import PAPERS_AT_ONCE, Summarizer, without_body
from raysum.models.extractor.built_in import BUILT_IN
from raysum.paper import Budget, Paper, Summary
from raysum.readers import Document, Source, read_documents
from raysum.storage.location import Location
from raysum.text.baselines import BASELINES

Documents = list[Document | InputError]


def _worker(
    model: str, settings: Mapping[str, Any], budget: Budget, gpu: bool, columns: Columns
) -> Callable[[Documents], list[Summary | InputError]]:
    summarizer = Summarizer.load(model, device="gpu" if gpu else "cpu", settings=settings)

    def summarize(documents: Documents) -> list[Summary | InputError]:
        papers: list[Paper] = []
        errors: list[InputError] = []
        for item in read_documents(documents, columns):
            if isinstance(item, InputError):
                errors.append(item)
            elif item[1].sentences:
                papers.append(item[1])
            else:
                errors.append(without_body(*item))
        return [*errors, *summarizer.summarize_all(papers, words=budget.words, sentences=budget.sentences)]

    return summarize


def summarize_sources(
    sources: Sequence[Source], model: str, settings: Mapping[str, Any], budget: Budget, device: str, columns: Columns
) -> Iterator[Summary | InputError]:
    """`model` is a baseline's name or a bundle's URI. Each worker loads it once. Summaries come in input order."""
    groups = group_sources(sources)
    with ray_session():
        trained = model not in BASELINES
        bundle = [Location.of(model)] if trained and model != BUILT_IN else []
        require_shared([*(group[0].location for group in groups[:100]), *bundle])
        gpu = trained and uses_gpu(device)
        setup = partial(_worker, model, settings, budget, gpu, columns)
        for results in map_with_setup(setup, groups, gpu, expand=partial(document_batches, most=PAPERS_AT_ONCE)):
            yield from results
