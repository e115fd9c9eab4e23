"""The JSON that science-parse makes of a PDF: flat, or wrapped in "metadata"."""

from collections.abc import Iterator
from typing import Any

from raysum.errors import Unreadable
from raysum.readers.prose.layout import Layout
from raysum.readers.structure.blocks import Block, Draft
from raysum.readers.structure.clutter import is_reference_list, printable
from raysum.readers.structure.headings import Heading

# All that its server answers for a PDF that it can't parse.
_FAILURE = {"id": "empty"}


def recognises(record: dict[str, Any]) -> bool:
    fields = _fields(record)
    sections = fields.get("sections")
    if isinstance(sections, list) and sections:
        return isinstance(sections[0], dict) and "text" in sections[0]
    listed = {"references", "authors"} <= fields.keys() and fields.keys().isdisjoint(("text", "body", "abstract"))
    return "abstractText" in fields or "referenceMentions" in fields or listed or record == _FAILURE


def draft(record: dict[str, Any]) -> Draft:
    fields = _fields(record)
    title = " ".join(_text(fields, "title").split())
    abstract = _text(fields, "abstractText" if "abstractText" in fields else "abstract")
    # Where it finds no abstract it may offer any text, the reference list included.
    summary = [] if is_reference_list(abstract) else [" ".join(line.split()) for line in abstract.splitlines()]
    identifier = record.get("id")
    known = isinstance(identifier, str | int) and identifier not in ("", _FAILURE["id"])
    empty = "science-parse found no title, abstract or body in this paper"
    return Draft(list(_blocks(fields)), title, summary, printable(str(identifier)) if known else "", if_empty=empty)


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    wrapped = record.get("metadata")
    return wrapped if isinstance(wrapped, dict) and "sections" not in record else record


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str | None):
        raise Unreadable(f'science-parse JSON whose "{key}" is not text')
    return printable(value or "")


def _blocks(fields: dict[str, Any]) -> Iterator[Block]:
    sections = fields.get("sections") or []
    if not (isinstance(sections, list) and all(isinstance(section, dict) for section in sections)):
        raise Unreadable('science-parse JSON whose "sections" is not a list of objects')
    number: tuple[int, ...] = (0,)
    for section in sections:
        heading = Heading(" ".join(_text(section, "heading").split()))
        yield heading
        # Headings that science-parse missed are still lines of the text, so they are sought there.
        layout = Layout(_text(section, "text"), guess=False, number=heading.number or number)
        yield from layout.blocks()
        number = layout.number
