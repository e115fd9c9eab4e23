"""Records that are already split into sentences: the research datasets, and what `raysum read` prints."""

import re
from collections.abc import Iterable
from itertools import groupby, takewhile
from typing import Any

from raysum.errors import Unreadable
from raysum.paper import KINDS, Paper, Section, Sentence
from raysum.readers.records import cells
from raysum.text.kinds import is_back_matter, section_kind

Record = dict[str, Any]
Parts = tuple[tuple[Section, ...], tuple[Section, ...]]

_LATEX_LABEL = re.compile(r"\[[^\s\[\]]*\]")
_CITATION = re.compile(r" ?(?:[(\[] ?@xcite ?[)\]]|@xcite)")
_NEEDS_CITATION = re.compile(r"(?:^|\b(?:in|by|from|of|to|see|refs?(?: ?\.)?|and))$")
_SUBSECTION = re.compile(r"(\d+)\.\d")
_NUMBER = re.compile(r"\d+")
# Of a heading in small capitals, the PubMed set kept only the first letter.
_INITIALS = {"I": "introduction", "M": "methods", "R": "results", "D": "discussion", "C": "conclusion"}
_NOT_LETTERS = re.compile(r"[\W_]+")


def read(record: Record) -> Paper | None:
    """The abstract and body, if the record has one of these layouts."""
    if _is_printed(record.get("body")) or _is_printed(record.get("abstract")):
        abstract, body = _printed(record.get("abstract")), _printed(record.get("body"))
    elif "gold" in record and isinstance(record.get("sentences"), list):
        abstract, body = _long(record)
    elif isinstance(record.get("article_text"), list) or (
        "section_names" in record and isinstance(record.get("sections"), list)
    ):
        abstract, body = _cohan(record)
    elif record.keys() == {"id", "title", "abstract", "body"} and record["abstract"] == record["body"] == []:
        abstract, body = (), ()
    else:
        return None
    return Paper("", "", abstract, body)


def _is_printed(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict) and "sentences" in value[0]


def _printed(parts: Any) -> tuple[Section, ...]:
    if not isinstance(parts := parts or [], list) or not all(isinstance(p, dict) and "sentences" in p for p in parts):
        raise Unreadable("'abstract' and 'body' must be lists of sections, each with 'sentences'")
    sections = []
    for part in parts:
        heading = cells.label(part.get("heading"), "heading")
        kind = part["kind"] if part.get("kind") in KINDS else section_kind(heading)
        if sentences := cells.sentences(cells.strings(part["sentences"], "sentences")):
            sections.append(Section(heading, kind, sentences))
    return tuple(sections)


def _cohan(record: Record) -> Parts:
    """The arXiv and PubMed sets of Cohan et al. (2018)."""
    listed = record.get("sections") or []
    if not isinstance(listed, list):
        raise Unreadable("'sections' is not a list")
    sections = [cells.strings(section, "sections") for section in listed]
    names = record.get("section_names") or [""] * len(sections)
    flat = cells.strings(record.get("article_text"), "article_text")
    # Text that stands outside every section is only in the flat copy.
    if sum(map(len, flat)) * 0.9 > sum(len(text) for section in sections for text in section) or not sections:
        names, sections = [""], [flat]
    if not isinstance(names, list) or len(names) != len(sections):
        raise Unreadable(f"'section_names' doesn't name each of the {len(sections)} sections")
    abstract = cells.strings(record.get("abstract_text", record.get("abstract")), "abstract_text")
    return _parts(abstract, zip(names, sections, strict=True))


def _long(record: Record) -> Parts:
    """arXiv-Long and PubMed-Long. A row is tokens, section name, ROUGE, text, oracle label and section id."""
    rows, gold = record["sentences"], record["gold"] or []
    if not all(isinstance(row, list) and len(row) >= 2 for row in rows) or not isinstance(gold, list):
        raise Unreadable("'gold' must be a list of sentences, and 'sentences' of rows with tokens and a section name")

    def text(row: list[Any]) -> str:
        written = row[3] if len(row) > 3 else None
        return written if written and isinstance(written, str) else " ".join(cells.strings(row[0], "sentences"))

    abstract = [" ".join(cells.strings(tokens, "gold")) for tokens in gold]
    if not abstract:
        abstract = [s.text for part in cells.summary(record.get("abstract"), "abstract") for s in part.sentences]
    return _parts(abstract, ((name, list(map(text, run))) for name, run in groupby(rows, lambda row: row[1])))


def _parts(abstract: list[str], sections: Iterable[tuple[Any, list[str]]]) -> Parts:
    reference = _sentences(abstract)
    found = [(_heading(name), sentences) for name, texts in sections if (sentences := _sentences(texts))]
    del found[: _repeating(reference, [sentences for _, sentences in found])]
    initials = _INITIALS if sum(heading in _INITIALS for heading, _ in found) > 2 else {}
    body: list[Section] = []
    top, top_number = None, None
    for heading, sentences in found:
        if top and (inner := _SUBSECTION.match(heading)) and inner[1] == top_number:
            body.append(Section(heading, top.kind, sentences, (top.heading,)))
        elif not is_back_matter(heading):  # Appendices stay, since the published scores on these sets include them.
            top = Section(heading, initials.get(heading) or section_kind(heading), sentences)
            top_number = number[0] if (number := _NUMBER.match(heading)) and not _SUBSECTION.match(heading) else None
            body.append(top)
    return cells.untitled(reference), tuple(body)


def _heading(name: Any) -> str:
    heading = cells.label(name, "section_names")
    heading = " ".join(_LATEX_LABEL.sub(" ", heading).split()).rstrip(":. ")
    return "" if heading == "None" else heading


def _sentences(texts: list[str]) -> tuple[Sentence, ...]:
    return cells.sentences(_CITATION.sub(_citation, text) if "@xcite" in text else text for text in texts)


def _citation(match: re.Match[str]) -> str:
    return match[0] if _NEEDS_CITATION.search(match.string[max(match.start() - 12, 0) : match.start()]) else ""


def _repeating(abstract: tuple[Sentence, ...], sections: list[tuple[Sentence, ...]]) -> int:
    """How many opening sections are only the abstract again, which a summarizer must not see."""

    def letters(sentences: Iterable[Sentence]) -> str:
        return _NOT_LETTERS.sub("", "".join(sentence.text for sentence in sentences).lower())

    whole = letters(abstract)
    copies = list(takewhile(lambda text: text in whole, map(letters, sections[:20])))
    return len(copies) if 2 * sum(map(len, copies)) > len(whole) else 0
