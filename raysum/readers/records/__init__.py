"""One JSON object as a paper: in a known layout, or by its columns."""

import json
import re
from dataclasses import replace
from typing import Any

from raysum.config.prepare import Columns
from raysum.errors import Unreadable
from raysum.paper import Paper
from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.files.foreign import not_a_paper
from raysum.readers.records import cells, dumps, science_parse
from raysum.readers.records.columns import find_column, is_text_column, named_column, plain_name
from raysum.readers.structure.pipeline import assemble

_JSON = re.compile(r"""\s*+(?:\{\s*+(?:["'}]|\w+\s*:|\Z)|\[\s*+(?:[\[{]\s*+["'\[\]{}\d]|[\[\]{]?\s*\Z))""")
_JSON_LIST = re.compile(r"""\s*+\[\s*+(?:"|[-\d.]+\s*,|null|true|false).*\]\s*""", re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# A text that was cut short in UTF-16 can end with half of a surrogate pair, which can't be encoded.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def recognises(document: Document) -> bool:
    return bool(document.record or _JSON.match(document.text) or _JSON_LIST.fullmatch(document.text))


def read(document: Document) -> list[Paper]:
    return [_paper(load(document), document, document.columns)]


def _paper(record: dict[str, Any], document: Document, columns: Columns) -> Paper:
    if named_column(record, columns, "text") is None:
        # A known layout needs none of the named columns, which may be meant for other inputs.
        present = Columns(**{part: named_column(record, columns, part) for part in Columns.model_fields})
        if paper := dumps.read(record):
            return _labelled(_summarized(paper, record, present.summary), record, present, document)
        if science_parse.recognises(record) and not any(map(is_text_column, record)):
            limits.check_text(len(document.text))
            paper = _summarized(assemble(science_parse.draft(record), document.stem), record, present.summary)
            id, title = _label(record, present.id), _label(record, present.title)
            return replace(paper, id=id or paper.id, title=title or paper.title)
    column = find_column(record, columns, "text") or ""
    paper = cells.body(record[column], column, document)
    summary = find_column(record, columns, "summary")
    if summary is not None and summary != column and (abstract := cells.summary(record[summary], summary)):
        paper = replace(cells.without_guessed_abstract(paper, record[column], column, abstract), abstract=abstract)
    return _labelled(paper, record, columns, document)


def load(document: Document) -> dict[str, Any]:
    text = document.text
    if len(text) > limits.MAX_RECORD_BYTES:
        raise limits.too_large(limits.MAX_RECORD_BYTES, "one record")
    if _SURROGATE.search(text):
        text = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    try:
        record = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise Unreadable("the JSON is truncated: it ends before the record does") from None
        line = f"{'its ' if document.record else ''}line {error.lineno}, " * ("\n" in text.strip())
        raise Unreadable(
            f"the JSON is malformed: {error.msg.removesuffix(' at')} at {line}column {error.colno}"
        ) from None
    except RecursionError:
        raise Unreadable("the JSON is nested too deeply") from None
    except ValueError:
        raise Unreadable("the JSON holds a number that is too long") from None
    if not isinstance(record, dict):
        raise not_a_paper("JSON that is not a record", "a record is an object, with a paper's text under one key")
    return record


def _summarized(paper: Paper, record: dict[str, Any], column: str | None) -> Paper:
    return paper if column is None else replace(paper, abstract=cells.summary(record[column], column) or paper.abstract)


def _labelled(paper: Paper, record: dict[str, Any], columns: Columns, document: Document) -> Paper:
    column = find_column(record, columns, "id")
    id = _label(record, column)
    if column and plain_name(column) == "pmcid" and id.isdigit():
        id = f"PMC{id}"
    title = _label(record, find_column(record, columns, "title"))
    if title and paper.title and plain_name(paper.title) not in plain_name(title):
        # What looked like a title was the text's first line.
        paper = replace(paper, body=(*cells.untitled(cells.sentences([paper.title])), *paper.body))
    return replace(paper, id=id or paper.id or document.stem, title=title or paper.title)


def _label(record: dict[str, Any], column: str | None) -> str:
    return "" if column is None else cells.label(record[column], column)
