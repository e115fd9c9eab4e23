"""Summaries beside their papers, as one HTML page that needs no other file, script or network."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from raysum.inference.render import notes_of
from raysum.paper import Paper, Summary
from raysum.progress import printable


@dataclass(frozen=True)
class _Passage:
    headings: list[tuple[int, str]]
    """Those that open here, each with its depth."""
    sentences: list[tuple[str, str | None]]
    """Each with its anchor, if it was picked."""


def template(package: str, name: str) -> Template:
    """Every value that it is given is escaped."""
    environment = Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, finalize=_shown, trim_blocks=True
    )
    return environment.get_template(name)


def write_page(summarized: Iterable[tuple[Paper, Summary]], file: IO[bytes]) -> int:
    """Returns the number of papers. With none, nothing is written."""
    parts: Any = template(__package__, "summaries.html").module
    index: list[tuple[str, str]] = []
    # The index comes first and is known last, and a folder's papers needn't fit in memory.
    with TemporaryFile() as articles:
        for paper, summary in summarized:
            index.append((paper.title, paper.id))
            passages = _passages(paper, summary)
            articles.write(parts.article(len(index), paper, summary, passages, notes_of(summary)).encode())
        if index:
            file.write(parts.opening(index).encode())
            articles.seek(0)
            shutil.copyfileobj(articles, file)
            file.write(parts.closing().encode())
    return len(index)


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _passages(paper: Paper, summary: Summary) -> Iterator[_Passage]:
    picked = {(sentence.section, sentence.sentence) for sentence in summary.sentences}
    above: tuple[str, ...] = ()
    for i, section in enumerate(paper.body):
        path = (*section.parents, section.heading)
        headings = [
            (depth, text) for depth, text in enumerate(path) if text and path[: depth + 1] != above[: depth + 1]
        ]
        anchors = [f"{i}-{j}" if (i, j) in picked else None for j in range(len(section.sentences))]
        yield _Passage(headings, [(s.text, anchor) for s, anchor in zip(section.sentences, anchors, strict=True)])
        above = path
