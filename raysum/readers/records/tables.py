"""Cutting a stream of CSV or TSV into records."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from raysum.readers import limits
from raysum.readers.document import Piece, Unreadable
from raysum.readers.files.decoding import decode
from raysum.readers.files.streams import Stream
from raysum.readers.records.columns import is_text_column

EXTENSIONS = ("csv", "tsv", "tab")
DELIMITERS = ",\t;|"

_LINES_TO_SEARCH = 10
_ROWS_TO_JUDGE = 5
_LONGEST_HEADER = 20_000
_NAME = re.compile(r"(?:(?=.*[^\W\d])[^\n<>{}]{0,63}[^\n<>{}.!])?")


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    """Titles and blank lines may come before it."""
    delimiter: str
    names: list[str]


def find_header(head: str, named_as_table: bool) -> Header | None:
    """Prose has commas too, so a file that isn't named as a table must look more like one."""
    if csv.field_size_limit() < limits.MAX_RECORD_BYTES:
        csv.field_size_limit(limits.MAX_RECORD_BYTES)
    text = io.StringIO(head, newline="")
    candidates = []
    first = True
    for number in range(1, _LINES_TO_SEARCH + 1):
        line = text.readline().rstrip("\r\n")
        rows_start = text.tell()
        if not line.strip(DELIMITERS + " ") or len(line) > _LONGEST_HEADER:
            first = first and len(line) <= _LONGEST_HEADER
            continue
        for delimiter in DELIMITERS:
            if not named_as_table and (delimiter not in line or f"{delimiter} " in line):
                continue
            names = [name.strip() for name in next(_reader([line], delimiter))]
            count, known = sum(map(bool, names)), any(map(is_text_column, names))
            if not (known or all(map(_NAME.fullmatch, names))) or (count < 2 and not named_as_table):
                continue
            widths = [len(row) for row in islice(filter(any, _reader(text, delimiter)), _ROWS_TO_JUDGE)]
            text.seek(rows_start)
            fitting = widths.count(len(names))
            fits = 2 * fitting > len(widths)
            if named_as_table:
                likely = known or (count > 1 and (fits or first)) or (first and " " not in line)
            else:
                likely = (known and (first or fits)) or (first and fits and (fitting > 1 or " " not in line))
            if likely:
                candidates.append(((known, count > 1, fits), Header(number, delimiter, names)))
        first = False
        if any(known and several for (known, several, _), _ in candidates):
            break
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def rows(stream: Stream, header: Header) -> Iterator[Piece]:
    lines = _Lines(stream)
    for _ in islice(lines, header.line):
        pass
    reader = _reader(lines, header.delimiter, strict=True)
    while True:
        lines.start_row()
        start = lines.number + 1
        try:
            found = {start: next(reader)}
        except StopIteration:
            return
        except _Overlong:
            yield f"line {start}", limits.too_large(limits.MAX_RECORD_BYTES, "one record")
            continue
        except csv.Error:
            # Many programs write TSV without quoting, so that a quotation mark is just text.
            found = {number: line.rstrip("\r\n").split("\t") for number, line in enumerate(lines.row, start)}
            if header.delimiter != "\t" or lines.ended or any(len(r) != len(header.names) for r in found.values()):
                end = "the end of the file" if lines.ended else f"line {lines.number}"
                yield f"line {start}", Unreadable(f"a quotation mark is stray or unclosed, between here and {end}")
                continue
        for number, cells in found.items():
            if any(cell.strip(" \t\x1a") for cell in cells) and [cell.strip() for cell in cells] != header.names:
                yield f"line {number}", _record(header.names, cells)


def _reader(lines: Iterator[str] | list[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _record(names: list[str], cells: list[str]) -> bytes | Unreadable:
    needed = max((index for index, name in enumerate(names, 1) if name), default=0)
    if len(cells) < needed or any(cell.strip() for cell in islice(cells, len(names), None)):
        return Unreadable(f"the row has {len(cells)} cell{'s' * (len(cells) != 1)}, and the header {len(names)}")
    record: dict[str, str] = {}
    for number, (name, cell) in enumerate(zip(names, cells, strict=False), 1):
        if name:
            record[f"{name} ({number})" if name in record else name] = cell
    return json.dumps(record, ensure_ascii=False).encode()


class _Overlong(Exception):
    pass


class _Lines:
    """Lines for the CSV reader, which knows no limit for a row and forgets the lines of one that it refuses."""

    def __init__(self, stream: Stream) -> None:
        self._lines = stream.lines()
        self.number = 0
        self.ended = False
        self.start_row()

    def start_row(self) -> None:
        self.row: list[str] = []
        self._size = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.ended = True
        line = next(self._lines)
        self.number, self.ended = self.number + 1, False
        self._size += len(line or b"")
        if line is None or self._size > limits.MAX_RECORD_BYTES:
            raise _Overlong
        self.row.append(decode(line))
        return self.row[-1]
