"""All of `prepare`, per further paper: against a bare parse and a plain pipeline, and on two cores against one.

A further paper's cost is the difference between a large and a small corpus, so start-up cancels out. It needs Linux.
"""

import io
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar

import psutil
import pubmed_parser
import sentencex
from lxml import etree

import raysum
from benchmarks.articles import articles, write_archive
from benchmarks.processes import Watch
from benchmarks.speed.common import Bench, Ratio, Table
from benchmarks.speed.oracle import SETTINGS, core_seconds, textbook_oracle
from benchmarks.speed.preparing_steps import step_seconds
from raysum.readers.files.batches import CHUNK_DOCUMENTS

T = TypeVar("T")

_ROUNDS = 2
# A chunk for each of two workers. The first corpus only warms them up; no paper is in two corpora.
_SMALL = 2 * CHUNK_DOCUMENTS
_MOST = 10 * _SMALL
_PLAIN_PAPERS = 40


@dataclass(frozen=True)
class _Cost:
    """Seconds per paper."""

    wall: float
    core: float


def _bare_parse(data: bytes) -> None:
    etree.fromstring(data)


def _plain_pipeline(data: bytes) -> None:
    try:
        abstract = pubmed_parser.parse_pubmed_xml(io.BytesIO(data))["abstract"]
    except KeyError:
        return  # It can't read an article that gives no year. Counting that as done only flatters it.
    paragraphs = pubmed_parser.parse_pubmed_paragraph(io.BytesIO(data), all_paragraph=True)
    sentences = [sentence for paragraph in paragraphs for sentence in sentencex.segment("en", paragraph["text"])]
    textbook_oracle(sentences, abstract, SETTINGS.oracle_sentences)


def _start_workers(count: int) -> None:
    """The one that unpacks is beyond Ray's own count, and would otherwise start in the middle of the large corpus."""
    import ray

    def load() -> int:
        for module in ("ray.data", "raysum.api.prepare"):
            import_module(module)
        time.sleep(0.3)
        return os.getpid()

    task = ray.remote(num_cpus=0)(load)
    started: set[int] = set()
    for _ in range(20):
        if len(started) < count:
            started.update(ray.get([task.remote() for _ in range(count)]))


def _further_paper(archives: list[Path], further: int, cores: list[int]) -> _Cost:
    """For a process of its own, because Ray's processes inherit its cores."""
    os.sched_setaffinity(0, cores)
    os.environ.update(RAY_ADDRESS="local", RAY_OVERRIDE_RESOURCES=json.dumps({"CPU": len(cores)}))
    from raysum.distributed.session import ray_session

    costs = []
    with ray_session(), Watch(psutil.Process(), every=1) as watch:
        _start_workers(len(cores) + 1)
        for archive in archives:
            with tempfile.TemporaryDirectory(dir=archive.parent) as out:
                core, wall = watch.core_seconds(), time.perf_counter()
                raysum.prepare(archive, out)
                costs.append(_Cost(time.perf_counter() - wall, watch.core_seconds() - core))
    _, small, large = costs
    return _Cost((large.wall - small.wall) / further, (large.core - small.core) / further)


def _in_new_process(work: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _seconds_each(work: Callable[[bytes], None], files: list[bytes]) -> float:
    return core_seconds(work, files) / len(files)


def _machine_speedup(files: list[bytes]) -> float:
    """What a second core gives to work that shares nothing. Two threads of one physical core give far less than 2."""
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(_seconds_each, [_plain_pipeline] * 2, [files[:5]] * 2))
        walls = []
        for processes in (1, 2):
            start = time.perf_counter()
            list(pool.map(_seconds_each, [_plain_pipeline] * processes, [files] * processes))
            walls.append(time.perf_counter() - start)
    return 2 * walls[0] / walls[1]


def measure(bench: Bench) -> Iterator[Ratio | Table]:
    files = [article.data for article in islice(articles(bench.articles), 32 if bench.quick else _MOST)]
    if len(files) < 4:
        sys.exit(f"timing prepare needs at least 4 JATS articles, and the inputs have {len(files)}")
    # Articles have grown over the years, and archives are in that order.
    random.Random(0).shuffle(files)
    small = min(_SMALL, len(files) // 4)
    parts = [files[:small], files[small : 2 * small], files[2 * small : len(files) // small * small]]
    archives = [write_archive(bench.scratch / f"preparing-{n}.tar.gz", part) for n, part in enumerate(parts)]
    large, cores = parts[-1], sorted(os.sched_getaffinity(0))
    # The first and the last are least likely to be threads of one physical core.
    pairs = [[cores[0]], [cores[0], cores[-1]]] if len(cores) > 1 else [cores]

    sample = 2 if bench.quick else _PLAIN_PAPERS
    bare: list[float] = []
    plain: list[float] = []
    costs: list[list[_Cost]] = [[] for _ in pairs]
    for _ in range(1 if bench.quick else _ROUNDS):
        for found, some in zip(costs, pairs, strict=True):
            # The peers take turns with us, so that a change in the machine's speed hits both.
            bare.append(_seconds_each(_bare_parse, large))
            plain.append(_seconds_each(_plain_pipeline, random.Random(len(plain)).sample(large, min(sample, small))))
            found.append(_in_new_process(_further_paper, archives, len(large) - small, some))

    core, walls = mean(cost.core for cost in costs[0]), [mean(cost.wall for cost in found) for found in costs]
    stage, ours = "`prepare`, core-time per further paper", _ms(core)
    yield Ratio(stage, ours, f"a bare lxml parse, {_ms(mean(bare))}", core / mean(bare))
    yield Ratio(stage, ours, f"pubmed_parser and the textbook oracle, {_ms(mean(plain))}", mean(plain) / core)
    steps = _in_new_process(step_seconds, archives[-1])
    steps["The rest: Ray, assigning splits, and the move"] = core - sum(steps.values())
    yield [["Step of `prepare`", "Core-time a paper"], *([name, _ms(seconds)] for name, seconds in steps.items())]
    if len(walls) > 1:
        one, two = walls
        yield Ratio("`prepare` on two cores", f"{_ms(two)} a further paper", f"one core, {_ms(one)}", one / two)
        yield [
            ["Two cores against one", "Ratio"],
            ["Two plain processes that share nothing", f"{_machine_speedup(large[:sample]):.2f}"],
            ["`prepare`'s core-time per further paper", f"{mean(cost.core for cost in costs[1]) / core:.2f}"],
        ]


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.2f} ms"
