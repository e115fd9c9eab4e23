"""Summaries as Arrow values, for the way from a worker to the driver."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from raysum.paper import Summary, SummarySentence

_SENTENCE = pa.struct(
    {"text": pa.string(), "heading": pa.string(), "kind": pa.string(), "section": pa.int32(), "sentence": pa.int32()}
)
_SUMMARY = pa.struct(
    {
        "id": pa.string(),
        "title": pa.string(),
        "sentences": pa.list_(_SENTENCE),
        "notes": pa.list_(pa.string()),
        "unsupported_numbers": pa.list_(pa.string()),
    }
)


def as_column(summaries: Iterable[Summary | None]) -> pa.Array:
    return pa.array([summary and asdict(summary) for summary in summaries], _SUMMARY)


def summary_of(value: dict[str, Any]) -> Summary:
    sentences = tuple(SummarySentence(**sentence) for sentence in value["sentences"])
    return Summary(value["id"], value["title"], sentences, (*value["notes"],), (*value["unsupported_numbers"],))
