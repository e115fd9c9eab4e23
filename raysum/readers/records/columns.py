"""Which of a record's columns holds which part of the paper."""

import re
from collections.abc import Mapping
from typing import Any

from raysum.config.prepare import Columns
from raysum.errors import NoColumn

# Where a record has several of these names, the first in the list is used.
_USUAL = {
    "text": ("fulltext", "articletext", "bodytext", "papertext", "article", "body", "text", "document", "content"),
    "summary": ("abstract", "abstracttext", "summary", "highlights", "target"),
    "id": ("pmcid", "id", "articleid", "paperid", "docid", "arxivid", "pmid", "doi"),
    "title": ("title", "articletitle", "papertitle"),
}
_MOST_LISTED = 20


def plain_name(column: str) -> str:
    return re.sub(r"[\W_]+", "", column.casefold())


def is_text_column(column: str) -> bool:
    return len(column) < 20 and plain_name(column) in _USUAL["text"]


def named_column(record: Mapping[str, Any], columns: Columns, part: str) -> str | None:
    """The column that the user named for `part`, if the record has it in any spelling."""
    wanted = getattr(columns, part)
    if wanted is None or wanted in record:
        return wanted
    return next((column for column in record if plain_name(column) == plain_name(wanted)), None)


def find_column(record: Mapping[str, Any], columns: Columns, part: str) -> str | None:
    """None only for a part that wasn't named, and that a paper can do without."""
    if (wanted := getattr(columns, part)) is not None:
        if (named := named_column(record, columns, part)) is None:
            raise NoColumn(f"no column {wanted!r}; {_listed(record)}")
        return named
    spelled = {plain_name(column): column for column in reversed(list(record))}
    usual = [spelled[name] for name in _USUAL[part] if name in spelled]
    if not usual and part == "text":
        raise NoColumn(f"no paper's text under a usual name; {_listed(record)}. Name one with --text-column")
    return next((column for column in usual if record[column] not in (None, "")), usual[0] if usual else None)


def _listed(record: Mapping[str, Any]) -> str:
    names = [repr(name[:40]) for name in list(record)[:_MOST_LISTED]]
    more = f" and {len(record) - len(names)} more" if len(record) > len(names) else ""
    return f"the columns are {', '.join(names)}{more}" if names else "the record is empty"
