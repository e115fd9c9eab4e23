"""Scoring models on a corpus."""

import os
from array import array
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from raysum.api.arguments import Name, as_list
from raysum.corpus.store import Corpus
from raysum.errors import UsageError
from raysum.paper import Budget
from raysum.progress import progress
from raysum.storage import Location
from raysum.text import rouge
from raysum.text.baselines import BASELINES, ORACLE
from raysum.tracking.models import locate_model
from raysum.use.bundle import Bundle
from raysum.use.evaluation import MEASURES, RESAMPLES, Evaluation, compare
from raysum.use.render import json_line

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
) -> Evaluation:
    """ROUGE of each model, and its paired difference from the first. `predictions` gets a JSON line per summary."""
    budget = Budget(words, sentences)
    opened = Corpus.open(corpus)
    opened.require(split)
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
    count = min(papers or opened.counts[split], opened.counts[split])
    parts = opened.slices(split, max(count // _MOST_SLICES, _SMALLEST_SLICE), count)

    from raysum.distributed.capacity import require_shared
    from raysum.distributed.predict import score_papers
    from raysum.distributed.session import ray_session

    results = []
    with Location.of(predictions).writer() if predictions else nullcontext() as file, ray_session():
        require_shared([opened.location, *bundles.values()])
        for index, name in enumerate(os.fspath(name) for name in names):
            model = bundles[index].uri if index in bundles else name
            values = array("d")
            with progress(f"Scoring {name}", count) as update:
                for summary, measures in score_papers(model, settings or {}, parts, budget, protocol, device):
                    values.extend(measures[key] for key in MEASURES)
                    update(len(values) // len(MEASURES), "")
                    if file:
                        file.write(f"{json_line({'model': name, **summary.to_dict(), 'scores': measures})}\n".encode())
            results.append((name, np.array(values).reshape(-1, len(MEASURES))))
    signature = rouge.signature(protocol, "LongSumm's summary" if is_longsumm else "the abstract")
    method = {"rouge": signature, "resamples": RESAMPLES, "seed": seed}
    data = {"corpus": opened.fingerprint, "split": split, "papers": count}
    return compare(results, {**data, **asdict(budget), "model": dict(settings or {}), **method})
