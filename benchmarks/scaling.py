"""Time, memory and storage of `prepare`, starting `train`, and `evaluate`, on some articles and on many times as many.

python -m benchmarks.scaling ARTICLES... [--times 10] [--only COMMAND]...

Each command runs in a new process, with Ray's start. Memory is the peak of a process's own pages, on Linux.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.articles import articles, write_archive
from benchmarks.processes import Watch
from raysum.corpus.store import SPLITS, Corpus
from raysum.inference.render import table
from raysum.progress import say

COMMANDS = ("prepare", "train", "evaluate")

_CONFIG = Path(__file__).parents[1] / "configs/extractor/cpu.yaml"
_ID = re.compile(rb"""(<article-id pub-id-type=["'](?:pmc[\w-]*|doi)["']>\s*(?:PMC)?)""")


@dataclass(frozen=True)
class _Use:
    seconds: float
    core_seconds: float
    driver_bytes: int
    worker_bytes: int


def _write_copy(inputs: Sequence[str], number: int, folder: Path) -> Path:
    """The same digits before every id of one copy make them new. An article without an id is named after its file."""
    renamed = (_ID.sub(rb"\g<1>%d" % (10_000 + number), article.data) for article in articles(inputs))
    return write_archive(folder / f"copy-{number}.tar.gz", renamed, level=1)


def _run(arguments: Sequence[object], folder: Path) -> _Use:
    variables = {**os.environ, "RAY_ADDRESS": "local", "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db"}
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        command = [sys.executable, "-m", "raysum", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=variables)
        with process, Watch(psutil.Process(process.pid)) as watch:
            process.wait()
        if process.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
    return _Use(time.perf_counter() - start, watch.core_seconds(), watch.driver_bytes, watch.worker_bytes)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}" if size >= 1e7 else f"{size / 1e6:.1f}"


def _on_disk(folder: Path) -> str:
    return _megabytes(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()))


def _rows(archives: Sequence[Path], folder: Path, commands: Sequence[str], config: Path) -> Iterator[list[str]]:
    def row(command: str, papers: int, use: _Use, stored: str) -> list[str]:
        memory = map(_megabytes, (use.driver_bytes, use.worker_bytes))
        times = f"{use.seconds:.1f}", f"{use.core_seconds:.1f}"
        return [command, f"{len(archives)}x", f"{papers:,}", *times, *memory, stored]

    corpus, cache = folder / "corpus", folder / "cache"
    use = _run(["prepare", *archives, "--out", corpus], folder)
    counts = Corpus.open(corpus).counts
    yield row("prepare", sum(counts[split] for split in SPLITS), use, f"{_on_disk(corpus)}, the corpus")
    if "train" in commands:
        # Validation takes a fixed number of papers, whatever the corpus, so a few will do.
        settings = {"corpus": corpus, "output": folder / "run", "cache": cache, "max_steps": 2, "validation.papers": 4}
        overrides = [f"{key}={value}" for key, value in (settings | {"tracking.log_model": "false"}).items()]
        use = _run(["train", config, *overrides], folder)
        yield row("train, 2 steps", counts["train"], use, f"{_on_disk(cache)}, the tokenized examples")
    if "evaluate" in commands:
        yield row("evaluate, lexrank", counts["test"], _run(["evaluate", corpus, "--model", "lexrank"], folder), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", nargs="+", help="folders or archives of JATS articles")
    parser.add_argument("--times", type=int, default=10, help="how many copies the larger corpus has")
    parser.add_argument("--only", action="append", choices=COMMANDS, help="prepare runs in any case")
    parser.add_argument("--config", type=Path, default=_CONFIG, help="what to train")
    parser.add_argument("--scratch", type=Path, help="where to put the temporary folder")
    args = parser.parse_args()
    if args.times < 2:
        parser.error("--times is at least 2")

    rows = [["Command", "Size", "Papers", "Seconds", "Core-seconds", "Driver, MB", "Largest worker, MB", "On disk, MB"]]
    with tempfile.TemporaryDirectory(prefix="raysum-", dir=args.scratch) as name:
        scratch = Path(name).absolute()
        say("Copying the articles...")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            archives = list(pool.map(lambda number: _write_copy(args.articles, number, scratch), range(args.times)))
        for times in (1, args.times):
            for row in _rows(archives[:times], scratch / f"{times}x", args.only or COMMANDS, args.config):
                say(" | ".join(row))
                rows.append(row)
    print(table([rows[0], *sorted(rows[1:], key=lambda row: COMMANDS.index(row[0].partition(",")[0]))]))


if __name__ == "__main__":
    main()
