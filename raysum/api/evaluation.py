"""Scoring models on a corpus."""

import os
from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from functools import partial
from tempfile import TemporaryFile
from typing import Any, get_args

import numpy as np

from raysum.api.arguments import Name, as_list
from raysum.corpus.store import Corpus, Slice
from raysum.errors import UsageError
from raysum.evaluation.analysis import Analysis, Observations
from raysum.evaluation.scores import MEASURES, RESAMPLES, Evaluation, compare
from raysum.inference.render import json_line
from raysum.models.bundle import Bundle
from raysum.models.extractor.built_in import is_built_in, name_for_workers
from raysum.paper import Budget, Paper
from raysum.progress import progress
from raysum.storage.location import Location
from raysum.text import rouge
from raysum.text.baselines import BASELINES, ORACLE
from raysum.tracking.comparison import log_comparison
from raysum.tracking.models import locate_model

_MOST_SLICES = 256
_SMALLEST_SLICE = 16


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
    names = as_list(models)
    if not names or seed < 0 or (papers is not None and papers < 1) or device not in ("auto", "cpu", "gpu"):
        raise UsageError("evaluate needs a model, a seed of 0 or more, at least 1 paper, and device auto, cpu or gpu")
    bundles = {
        index: Bundle.open(locate_model(os.fspath(name)), settings).require_summarizer().location
        for index, name in enumerate(names)
        if name != ORACLE and name not in BASELINES
    }
    if settings and not bundles:
        raise UsageError("baselines have no settings")
    if report and len(names) != 2:
        raise UsageError(f"a report compares two models, not {len(names)}")
    if report and predictions and Location.of(report) == Location.of(predictions):
        raise UsageError(f"the report and the predictions can't both go to {report}")
    count = min(papers or opened.counts[split], opened.counts[split])
    parts = opened.slices(split, max(count // _MOST_SLICES, _SMALLEST_SLICE), count)

    from raysum.distributed.capacity import require_shared
    from raysum.distributed.predict import Scoring, score_papers
    from raysum.distributed.session import ray_session

    results = []
    # Both files are opened first, so that a place that can't be written to is refused before the work.
    with _writer(report) as page, TemporaryFile() as spool:
        observations = [Observations(spool) for _ in names]
        with _writer(predictions) as file, ray_session():
            require_shared([opened.location, *(place for place in bundles.values() if not is_built_in(place))])
            for index, name in enumerate(os.fspath(name) for name in names):
                model = name_for_workers(bundles[index]) if index in bundles else name
                values = array("d")
                scored = score_papers(model, settings or {}, parts, Scoring(budget, protocol, bool(report)), device)
                with progress(f"Scoring {name}", count) as update:
                    for done, (summary, measures, observation) in enumerate(scored, 1):
                        values.extend(measures[key] for key in MEASURES)
                        update(done, "")
                        if observation:
                            observations[index].add(observation, measures)
                        if file:
                            line = json_line({"model": name, **summary.to_dict(), "scores": measures})
                            file.write(f"{line}\n".encode())
                results.append((name, np.array(values).reshape(-1, len(MEASURES))))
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


def _writer(file: Name | None) -> AbstractContextManager[Any]:
    return Location.of(file).writer() if file else nullcontext()


def _paper_at(parts: Sequence[Slice], number: int) -> Paper:
    for part in parts:
        if number < len(part):
            break
        number -= len(part)
    return part.papers()[number]
