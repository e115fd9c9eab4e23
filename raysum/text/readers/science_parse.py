"""The JSON that science-parse writes."""

from typing import Any

from raysum.paper import Paper
from raysum.text.readers import plain
from raysum.text.readers.document import Document


def recognises(record: dict[str, Any]) -> bool:
    return "abstractText" in record.get("metadata", record)


def read(record: dict[str, Any], document: Document) -> Paper:
    sections = record.get("metadata", record).get("sections") or []
    return plain.read("\n\n".join(section["text"] for section in sections), document)
