"""Scored summaries as Arrow rows, for the way from a worker to the driver."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from raysum.evaluation.analysis import Observation
from raysum.inference.rows import as_column, summary_of
from raysum.paper import Summary

Scored = tuple[Summary, dict[str, float], Observation | None]

_OBSERVATION = pa.struct(
    {
        "scores": pa.list_(pa.float64()),
        "oracle_f1": pa.float64(),
        "reference_words": pa.int64(),
        "kinds": pa.list_(pa.list_(pa.int64())),
        "places": pa.list_(pa.list_(pa.float64())),
    }
)


def scored_table(scored: Sequence[Scored]) -> pa.Table:
    summaries, measures, observations = zip(*scored, strict=True)
    observed = pa.array([observation and _value(observation) for observation in observations], _OBSERVATION)
    # The type of `measures` is inferred, because other packages add scores of their own.
    return pa.table({"summary": as_column(summaries), "measures": pa.array(measures), "observation": observed})


def _value(observation: Observation) -> dict[str, Any]:
    return {name: np.asarray(getattr(observation, name)).tolist() for name in _OBSERVATION.names}


def scored_of(table: pa.Table) -> Iterator[Scored]:
    for row in table.to_pylist():
        summary = summary_of(row["summary"])
        measures = {name: value for name, value in row["measures"].items() if value is not None}
        yield summary, measures, row["observation"] and _observation(summary, row["observation"])


def _observation(summary: Summary, value: dict[str, Any]) -> Observation:
    arrays: dict[str, Any] = {name: np.array(value[name]) for name in ("scores", "kinds", "places")}
    return Observation(summary, **(value | arrays))
