"""`summarize` with the built-in model: many papers, one paper in a new process, and one very long paper."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

import torch

import raysum
from benchmarks.speed.common import Bench, Ratio, Table
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import find_sources

_WORDS, _SENTENCES = 280, 10
_RAYSUM = [sys.executable, "-m", "raysum"]


class _Tokenizer:
    """sumy's own splits sentences with data that it would have to download. This one's words are the same."""

    language = "english"

    def to_words(self, sentence: str) -> list[str]:
        from nltk import word_tokenize
        from sumy.nlp.tokenizers import Tokenizer

        return list(filter(Tokenizer._is_word, word_tokenize(sentence, preserve_line=True)))


def _sumy(papers: list[raysum.Paper]) -> None:
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    for paper in papers:
        sentences = [Sentence(sentence.text, _Tokenizer()) for sentence in paper.sentences]
        summarizer(ObjectDocumentModel([Paragraph(sentences)]), _SENTENCES)


def _write_articles(bench: Bench, count: int) -> list[Path]:
    """The first that have a body."""
    documents = (item for source in find_sources(bench.articles) for item in unpack(source))
    files = []
    for number, document in enumerate(item for item in documents if isinstance(item, Document)):
        file = bench.scratch / f"summarized-{number}.xml"
        file.write_bytes(document.data)
        if any(paper.sentences for paper in raysum.read(file, on_error=lambda error: None)):
            files.append(file)
        if len(files) == count:
            break
    return files


def _many_papers(summarizer: raysum.Summarizer, files: list[Path]) -> Ratio:
    """Ours includes reading the files; sumy is given the sentences."""
    papers = raysum.read(files)
    _sumy(papers[:1])
    started = time.perf_counter()
    _sumy(papers)
    between = time.perf_counter()
    list(summarizer.summarize_all(raysum.read(files), words=_WORDS))
    theirs, ours = (1000 * seconds / len(files) for seconds in (between - started, time.perf_counter() - between))
    return Ratio("summarize, a paper", f"{ours:.0f} ms", f"sumy's LexRank, {theirs:.0f} ms", theirs / ours)


def _run(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    # A child starts with its parent's peak, so a small process stands between.
    watcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)"
    )
    seconds, memory = subprocess.check_output([sys.executable, "-c", watcher, *command]).split()
    return float(seconds), float(memory)


def _whole_processes(bench: Bench, file: Path) -> Iterator[Ratio]:
    commands = {
        "import": [sys.executable, "-c", "from transformers import BertModel"],
        "summarize": [*_RAYSUM, "summarize", str(file), "--device", bench.device],
        "--help": [*_RAYSUM, "--help"],
        "read": [*_RAYSUM, "read", str(file)],
    }
    rounds = [{name: _run(command)[0] for name, command in commands.items()} for _ in range(1 if bench.quick else 3)]
    peer, *others = (median(one[name] for one in rounds) for name in commands)
    for name, seconds in zip(islice(commands, 1, None), others, strict=True):
        against = f"Importing BertModel, {peer:.2f} s"
        yield Ratio(f"raysum {name}, whole process", f"{seconds:.2f} s", against, seconds / peer)


def _long_paper(bench: Bench, summarizer: raysum.Summarizer, files: list[Path]) -> Iterator[Ratio | Table]:
    papers = raysum.read(files[:10])
    joined = replace(papers[0], body=tuple(section for paper in papers for section in paper.body))

    def seconds(some: list[raysum.Paper]) -> float:
        started = time.perf_counter()
        list(summarizer.summarize_all(some, words=_WORDS))
        return (time.perf_counter() - started) / len(some)

    usual, long = (1000 * median(seconds(some) for _ in range(5)) for some in (papers, [joined]))
    stage = f"summarize, {len(papers)} papers as one"
    yield Ratio(stage, f"{long:.0f} ms", f"One of them, {usual:.0f} ms", long / usual)
    file = bench.scratch / "long.json"
    text = "\n\n".join(f"# {part.heading}\n\n{' '.join(s.text for s in part.sentences)}" for part in joined.body)
    file.write_text(json.dumps({"text": text}), encoding="utf-8")
    memory = _run([*_RAYSUM, "summarize", str(file), "--device", bench.device])[1]
    yield [["Stage", "Peak memory"], [stage, f"{memory:.2f} GB"]]


def measure(bench: Bench) -> Iterator[Ratio | Table]:
    files = _write_articles(bench, 2 if bench.quick else 60)
    summarizer = raysum.Summarizer.load(device=bench.device)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # As sumy has.
    try:
        summarizer.summarize(raysum.read(files[0])[0])
        yield _many_papers(summarizer, files)
        yield from _long_paper(bench, summarizer, files)
    finally:
        torch.set_num_threads(threads)
    yield from _whole_processes(bench, files[0])
