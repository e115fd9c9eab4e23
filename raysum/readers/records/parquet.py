"""Cutting a Parquet file into records."""

import json
from collections.abc import Iterator
from typing import Any

from pyarrow import ArrowException

from raysum.errors import Unreadable, first_line
from raysum.readers import limits
from raysum.readers.files.streams import ITEM_BYTES, Meter
from raysum.readers.records.json_files import Piece
from raysum.storage.decoding import charset

_BUFFER = 1 << 20


def is_parquet(head: bytes) -> bool:
    # A paper may well begin "PAR1 is a receptor".
    return head.startswith(b"PAR1") and head[4:5] < b" " and head[4:5] not in b"\t\r\n"


def rows(file: Any, meter: Meter) -> Iterator[Piece]:
    import pyarrow.parquet as pq

    number = 0
    try:
        table = pq.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False)
        for index in range(table.num_row_groups):
            group = table.metadata.row_group(index)
            meter.expect(group.total_byte_size)
            if group.total_byte_size > limits.MAX_RECORD_BYTES * max(group.num_rows, 1):
                raise limits.too_large(limits.MAX_RECORD_BYTES, "one record")
            # Row by row, because a dictionary lets every row of a batch repeat one huge value.
            for row in table.iter_batches(batch_size=1, row_groups=[index], use_threads=False):
                number += 1
                meter.spend(ITEM_BYTES + row.nbytes)
                yield f"row {number}", _record(row)
    except (ArrowException, OSError, ValueError) as error:
        after = f" after row {number}" if number else ""
        raise Unreadable(f"the Parquet file is truncated or damaged{after} ({first_line(error)})") from None


def _record(row: Any) -> bytes | Unreadable:
    if row.nbytes > limits.MAX_RECORD_BYTES:
        return limits.too_large(limits.MAX_RECORD_BYTES, "one record")
    try:
        (record,) = row.to_pylist()
    except (ArrowException, ValueError, OverflowError) as error:
        return Unreadable(f"the row is damaged ({first_line(error)})")
    return as_json(record)


def as_json(record: dict[str, Any]) -> bytes:
    return json.dumps(record, ensure_ascii=False, default=_as_text).encode()


def _as_text(value: object) -> str:
    # A column of pictures is no reason to refuse the row.
    return str(charset(value) or "") if isinstance(value, bytes) else str(value)
