"""The values in a record, as the parts of a paper."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from raysum.errors import Unreadable
from raysum.paper import Paper, Section, Sentence
from raysum.readers import limits, prose
from raysum.readers.document import Document
from raysum.readers.structure.clutter import tidy
from raysum.readers.structure.pipeline import assemble
from raysum.readers.structure.sections import Place, abstract_sections, body_sections

_SENTENCE_TAG = re.compile(r"</?S>")
_SPACED_STOP = re.compile(r"(?<=\s[.?!])(?<!\b(?:al|eq|vs|cf) \.)(?<!\b(?:fig|sec|ref|eqs|e\.g|i\.e) \.)\s")
_CAPITAL_START = re.compile(r"\.\s+[A-Z]")
_ABSTRACT_HEADING = re.compile(r"^\W*(?:abstract|summary)\b", re.IGNORECASE | re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def line(text: str) -> str:
    """On one line, with single spaces."""
    if "<" in text:
        text = _SENTENCE_TAG.sub(" ", text)
    return " ".join((text if text.isprintable() else tidy(text)).split())


def strings(value: Any, column: str) -> list[str]:
    """A text, or a list of texts, as a list."""
    values = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    if len(values) == 1 and isinstance(values[0], float) and math.isnan(values[0]):
        return []  # This is how pandas writes a missing value.
    if not all(isinstance(item, str) for item in values):
        raise Unreadable(f"{column!r} holds neither text nor a list of texts")
    return values


def label(value: Any, column: str) -> str:
    """An id or a title, which may have been saved as a number."""
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return str(value).removesuffix(".0")
    return line(" ".join(strings(value, column)))


def sentences(texts: Iterable[str]) -> tuple[Sentence, ...]:
    return tuple(Sentence(text) for text in map(line, texts) if text)


def untitled(found: tuple[Sentence, ...]) -> tuple[Section, ...]:
    return (Section("", "other", found),) if found else ()


def summary(value: Any, column: str) -> tuple[Section, ...]:
    text = _text(value, column)
    if _is_tokenized(text):
        return untitled(_tokenized_sentences(text))
    return abstract_sections((Place(), paragraph) for paragraph in _paragraphs(text))


def body(value: Any, column: str, document: Document) -> Paper:
    text = _text(value, column)
    if not text:
        raise Unreadable(f"{column!r} is empty")
    paper = Paper(document.stem, "", (), ())
    if _is_tokenized(text):
        return replace(paper, body=untitled(_tokenized_sentences(text)))
    # Without headings there is no title page either, and the first line is text like the rest.
    if "\n" in text:
        outlined = assemble(prose.draft(text), document.stem)
        if outlined.body and (outlined.abstract or text.startswith("#") or any(s.heading for s in outlined.body)):
            return outlined
    return replace(paper, body=body_sections((Place(), paragraph) for paragraph in _paragraphs(text)))


def without_guessed_abstract(paper: Paper, value: Any, column: str, known: tuple[Section, ...]) -> Paper:
    """An untitled opening is the body's after all, if it isn't the summary that the record gives."""
    if not paper.abstract:
        return paper
    guessed, given = (set(re.findall(r"\w+", replace(paper, abstract=a).reference)) for a in (paper.abstract, known))
    if not guessed or len(guessed & given) > 0.8 * len(guessed) or _ABSTRACT_HEADING.search(_text(value, column)):
        return paper
    opening = Section("", "introduction", tuple(s for section in paper.abstract for s in section.sentences))
    return replace(paper, body=(opening, *paper.body))


def _text(value: Any, column: str) -> str:
    text = _SENTENCE_TAG.sub("", "\n\n".join(strings(value, column)))
    limits.check_text(len(text))
    return tidy(text).strip()


def _is_tokenized(text: str) -> bool:
    """Research datasets often come in lower case with spaced punctuation, where the splitter would find no ends."""
    spaced = text.count(" . ") + text.count(" .\n") + text.endswith(" .")
    return 2 * spaced > text.count(". ") and 2 * len(_CAPITAL_START.findall(text)) <= spaced


def _tokenized_sentences(text: str) -> tuple[Sentence, ...]:
    lines = [row for row in map(str.strip, text.splitlines()) if row]
    one_a_line = len(lines) > 1 and sum(row.endswith(".") for row in lines) > len(lines) / 2 > text.count(" . ") / 2
    return sentences(lines if one_a_line else _SPACED_STOP.split(text))


def _paragraphs(text: str) -> list[str]:
    return [paragraph for paragraph in map(line, _BLANK_LINE.split(text)) if paragraph]
