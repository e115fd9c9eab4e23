"""`evaluate`: score models on a corpus, on Ray Data."""

import math
import os
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import Any, get_args

import pyarrow as pa

from raysum import plugins
from raysum.api.arguments import Name, as_list
from raysum.corpus.schema import papers_of
from raysum.corpus.store import Corpus, Slice
from raysum.distributed.capacity import require_plugins, require_shared, uses_gpu
from raysum.distributed.datasets import map_corpus
from raysum.distributed.session import ray_session
from raysum.errors import UsageError
from raysum.evaluation.analysis import Analysis, Observations, observe
from raysum.evaluation.rows import Scored, scored_of, scored_table
from raysum.evaluation.scores import RESAMPLES, Evaluation, compare, measure
from raysum.inference.render import json_line
from raysum.inference.summarizer import PAPERS_AT_ONCE, Summarizer, summarize_with_scores
from raysum.paper import Budget, Paper
from raysum.progress import progress
from raysum.steps import ModelStep, Step, Work
from raysum.storage.location import Location
from raysum.text import rouge
from raysum.text.baselines import BASELINES, ORACLE, oracle
from raysum.tracking.comparison import log_comparison
from raysum.tracking.models import name_for_workers

# A small split is cut into up to this many blocks, so that every worker gets some of it.
_BLOCKS = 256


def evaluate(
    corpus: Name,
    models: Name | Iterable[Name],
    *,
    split: str = "test",
    words: int | None = None,
    sentences: int | None = None,
    papers: int | None = None,
    seed: int = 0,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    predictions: Name | None = None,
    protocol: rouge.Protocol | None = None,
    report: Name | None = None,
) -> Evaluation:
    """ROUGE of each model, and its paired difference from the first.

    `predictions` gets a JSON line per summary. `report` gets the comparison of two models as HTML, as does MLflow.
    """
    budget = Budget(words, sentences)
    opened = Corpus.open(corpus)
    opened.require(split)
    if opened.recipe == "roles":
        raise UsageError(f"{opened.location} was made by the roles recipe, so it is for training a role labeller")
    is_longsumm = opened.recipe == "longsumm"
    protocol = protocol or ("longsumm" if is_longsumm else "standard")
    if protocol not in get_args(rouge.Protocol):
        raise UsageError(f"the protocol is standard or longsumm, not {protocol!r}")
    if protocol == "longsumm" and budget == Budget():
        budget = Budget(words=rouge.LONGSUMM_TOKENS)
    names = [os.fspath(name) for name in as_list(models)]
    if not names or seed < 0 or (papers is not None and papers < 1) or device not in ("auto", "cpu", "gpu"):
        raise UsageError("evaluate needs a model, a seed of 0 or more, at least 1 paper, and device auto, cpu or gpu")
    located = [name_for_workers(name, settings) for name in names]
    if settings and all(name == ORACLE or name in BASELINES for name in names):
        raise UsageError("baselines have no settings")
    if report and len(names) != 2:
        raise UsageError(f"a report compares two models, not {len(names)}")
    if report and predictions and Location.of(report) == Location.of(predictions):
        raise UsageError(f"the report and the predictions can't both go to {report}")
    count = min(papers or opened.counts[split], opened.counts[split])
    parts = opened.slices(split, limit=count)

    results = []
    # Both files are opened first, so that a place that can't be written to is refused before the work.
    with _writer(report) as page, TemporaryFile() as spool:
        observations = [Observations(spool) for _ in names]
        with _writer(predictions) as file, ray_session():
            require_plugins(plugins.METRICS)
            require_shared([opened.location, *(place for _, places in located for place in places)])
            for name, (model, _), observed in zip(names, located, observations, strict=True):
                columns: dict[str, array[float]] = defaultdict(lambda: array("d"))
                scorer = partial(_scorer, model, settings, budget, protocol, bool(report))
                with progress(f"Scoring {name}", count) as update:
                    for done, (summary, measures, observation) in enumerate(_scored(scorer, model, parts, device), 1):
                        for key, value in measures.items():
                            columns[key].append(value)
                        update(done, "")
                        if observation:
                            observed.add(observation, measures)
                        if file:
                            line = json_line({"model": name, **summary.to_dict(), "scores": measures})
                            file.write(f"{line}\n".encode())
                results.append((name, columns))
        signature = rouge.signature(protocol, "LongSumm's summary" if is_longsumm else "the abstract")
        method = {"rouge": signature, "resamples": RESAMPLES, "seed": seed}
        data = {"corpus": opened.fingerprint, "split": split, "papers": count}
        evaluation = compare(results, {**data, **asdict(budget), "model": dict(settings or {}), **method})
        if page:
            from raysum.evaluation.report import render_report

            html = render_report(evaluation, Analysis(*observations), partial(_paper_at, parts))
            page.write(html.encode(errors="backslashreplace"))
    if report:
        log_comparison(evaluation, html)
    return evaluation


def _scored(scorer: Callable[[bool], Work], model: str, parts: Sequence[Slice], device: str) -> Iterator[Scored]:
    """In the corpus's order. A trained model is loaded once on each worker."""
    step: Step | ModelStep
    if model == ORACLE or model in BASELINES:
        step = Step("score", lambda papers: scorer(False)(papers))
    else:
        gpu = uses_gpu(device)
        step = ModelStep("score", partial(scorer, gpu), PAPERS_AT_ONCE, gpu)
    blocks = min(math.ceil(sum(map(len, parts)) / PAPERS_AT_ONCE), _BLOCKS)
    return chain.from_iterable(map(scored_of, map_corpus("evaluate", parts, step, blocks=blocks)))


def _scorer(
    model: str, settings: Mapping[str, Any] | None, budget: Budget, protocol: rouge.Protocol, observed: bool, gpu: bool
) -> Work:
    """`observed` is whether to gather what the report's analysis needs."""
    options: dict[str, Any] = {} if model in BASELINES else {"device": "gpu" if gpu else "cpu", "settings": settings}
    summarizer = None if model == ORACLE else Summarizer.load(model, **options)

    def score(table: pa.Table) -> pa.Table:
        papers = papers_of(table)
        written = (
            summarize_with_scores(summarizer, papers, budget) if summarizer else [(oracle(p), None) for p in papers]
        )
        scored = [
            (summary, measure(paper, summary, protocol), observe(paper, summary, scores) if observed else None)
            for paper, (summary, scores) in zip(papers, written, strict=True)
        ]
        return scored_table(scored)

    return score


def _writer(file: Name | None) -> AbstractContextManager[Any]:
    return Location.of(file).writer() if file else nullcontext()


def _paper_at(parts: Sequence[Slice], number: int) -> Paper:
    for part in parts:
        if number < len(part):
            break
        number -= len(part)
    return part.papers()[number]
