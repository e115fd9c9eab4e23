"""LongSumm keeps its summaries apart from its papers. This joins them, by file name."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Self

from raysum.errors import InputError, Unreadable, UsageError
from raysum.paper import Paper, Section, Sentence
from raysum.readers import records
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import Source
from raysum.storage.location import Location
from raysum.text.sentences import split_sentences

_TALKSUMM_LINE = re.compile(r"\s*\d+\t[-+]?[\d.,]+(?:[eE][-+]?\d+)?\t(.*)")
# TalkSumm names files by title, so a name may hold dots and colons. science-parse writes "name.pdf.json".
_ARCHIVE = re.compile(r".*\.(?:tar|tgz|zip|gz|xz|bz2):", re.IGNORECASE)
_EXTENSIONS = re.compile(r"(?:\.(?:pdf|json|txt|tsv|tei|n?xml|md|gz|xz|bz2))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Reference:
    """One of LongSumm's summaries."""

    id: str
    source: str
    sentences: list[str]
    extractive: bool

    def onto(self, paper: Paper) -> Paper:
        section = Section("", "other", tuple(map(Sentence, self.sentences)))
        return replace(paper, id=self.id, abstract=(section,))


def file_id(document: Document) -> str:
    name = _ARCHIVE.sub("", document.name.rpartition("/")[2])
    return unicodedata.normalize("NFC", _EXTENSIONS.sub("", name)).strip()


def read_reference(document: Document) -> Reference | None:
    """Returns None if the document is no summary, and so may be a paper. A faulty summary raises `InputError`."""
    try:
        if document.text.lstrip().startswith("{"):
            return _abstractive(document)
        return _extractive(document) if _TALKSUMM_LINE.match(document.text) else None
    except Unreadable:
        return None  # The reader of papers gets it next, and names the fault.


def _abstractive(document: Document) -> Reference | None:
    record = records.load(document)
    if "summary" not in record or "sections" in record:
        return None
    id, texts = record.get("id"), record["summary"]
    texts = split_sentences(texts) if isinstance(texts, str) else texts
    if not (isinstance(id, int | str) and isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
        raise InputError(document.name, "not a LongSumm summary: it needs an id, and a list of sentences as summary")
    return _reference(str(id).strip(), document, texts, extractive=False)


def _extractive(document: Document) -> Reference:
    texts: list[str] = []
    for line in document.text.splitlines():
        if match := _TALKSUMM_LINE.fullmatch(line):
            texts.append(match[1])
        elif texts:
            texts[-1] += f" {line}"  # A sentence from a PDF can hold a line break.
    return _reference(file_id(document), document, texts, extractive=True)


def _reference(id: str, document: Document, texts: list[str], extractive: bool) -> Reference:
    id, *sentences = (" ".join(text.split()) for text in (id, *texts))
    if not any(sentences):
        raise InputError(document.name, "the summary is empty")
    return Reference(id, document.name, [text for text in sentences if text], extractive)


@dataclass(frozen=True)
class References:
    """All the summaries, which are a few megabytes, and which papers are there for them."""

    by_id: dict[str, Reference]
    papers: set[str]

    @classmethod
    def gather(cls, sources: Iterable[Source]) -> Self:
        found = cls({}, set())
        for document in (item for source in sources for item in unpack(source) if isinstance(item, Document)):
            with suppress(InputError):  # Staging reads everything again, and records the faults then.
                if reference := read_reference(document):
                    found.by_id.setdefault(reference.id, reference)
                else:
                    found.papers.add(file_id(document))
        if found.papers.isdisjoint(found.by_id):
            raise UsageError(
                f"the longsumm recipe found {len(found.by_id)} summaries and {len(found.papers)} other files, and no "
                "pair. Give it both the summaries and the papers, each paper named ID.json after its summary"
            )
        return found

    def why_unused(self, reference: Reference) -> str | None:
        if reference.id not in self.papers:
            return "a summary without its paper"
        kept = self.by_id.get(reference.id, reference)
        return None if kept.source == reference.source else f"a second summary: kept {kept.source}"

    def save(self, file: Location) -> None:
        content = {"references": [*map(asdict, self.by_id.values())], "papers": sorted(self.papers)}
        file.write_bytes(json.dumps(content).encode())

    @classmethod
    def load(cls, file: Location) -> Self:
        content = file.read_json()
        return cls({row["id"]: Reference(**row) for row in content["references"]}, set(content["papers"]))
