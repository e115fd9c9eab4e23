"""Cutting a stream of CSV or TSV into records."""

import csv
import io
import json
import re
import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from raysum.errors import Unreadable
from raysum.readers import limits
from raysum.readers.files.names import is_named_as_table
from raysum.readers.files.streams import RAW, Stream
from raysum.readers.records.columns import is_text_column
from raysum.readers.records.json_files import Piece

# In the order of trust: a column's name may well hold a comma, and hardly a tab.
_DELIMITERS = "\t;|,"
_LINES_TO_SEARCH = 10
_ROWS_TO_JUDGE = 5
_LONGEST_HEADER = 20_000
_NAME = re.compile(r"(?:(?=.*[^\W\d])[^\n<>{}]{0,63}[^\n<>{}.!])?")
_LIMIT_LOCK = threading.Lock()


class Header(NamedTuple):
    line: int
    """Titles and blank lines may come before it."""
    delimiter: str


def find_header(head: str, name: str) -> Header | None:
    """Prose has commas too, so a file that isn't named as a table must look more like one."""
    named, lines = is_named_as_table(name), io.StringIO(head, newline="").readlines()
    filled = [(number, line) for number, line in enumerate(lines[:_LINES_TO_SEARCH], 1) if line.strip("\t;|, \r\n")]
    candidates = []
    for number, line in filled:
        delimiter, first = _delimiter(line[:_LONGEST_HEADER]), number == filled[0][0]
        if len(line) > _LONGEST_HEADER or not (named or f"{delimiter} " not in line):
            continue
        names = [name.strip() for name in _row([line], delimiter) or ()]
        several, known = sum(map(bool, names)) > 1, any(map(is_text_column, names))
        if not ((known or all(map(_NAME.fullmatch, names))) and (several or named)):
            continue
        below = iter(lines[number:])
        rows = filter(any, iter(lambda: _row(below, delimiter), None))  # noqa: B023
        fitting = [len(row) == len(names) for row in islice(rows, _ROWS_TO_JUDGE)]
        fits = 2 * sum(fitting) > len(fitting)
        if named:
            likely = known or (several and (fits or first)) or (first and " " not in line)
        else:
            likely = (known and (first or fits)) or (first and fits and (sum(fitting) > 1 or " " not in line))
        if likely:
            candidates.append(((known and several, known, several, fits or known), Header(number, delimiter)))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _delimiter(line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(line, _DELIMITERS).delimiter
    except csv.Error:
        return ","


def _row(lines: Iterable[str], delimiter: str, strict: bool = False) -> list[str] | None:
    """The next row. The limit on a cell's size is the whole program's, so it is raised for this row only."""
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(limits.MAX_RECORD_BYTES)
        try:
            return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), None)
        finally:
            csv.field_size_limit(usual)


def rows(stream: Stream, header: Header) -> Iterator[Piece]:
    # This holds the lines of the current row by their numbers, so that an error can name them.
    taken: dict[int, str | None] = {}

    def lines() -> Iterator[str]:
        for number, taken[number] in islice(stream.lines(), header.line - 1, None):
            yield taken[number] or "\n"

    text = lines()
    names = [name.strip(" \t") for name in _row(text, header.delimiter) or ()]
    while True:
        taken.clear()
        try:
            if (cells := _row(text, header.delimiter, strict=True)) is None:
                return
            found = {min(taken): cells}
        except csv.Error as error:
            # Many programs write TSV without quoting, so that a quotation mark is just text.
            found = {number: (line or "").rstrip("\n").split("\t") for number, line in taken.items()}
            ended = "end of data" in str(error)
            if header.delimiter != "\t" or ended or any(len(cells) != len(names) for cells in found.values()):
                end = "the end of the file" if ended else f"line {max(taken)}"
                yield f"line {min(taken)}", Unreadable(f"a quotation mark is stray or unclosed, between here and {end}")
                continue
        for number, cells in found.items():
            if None in taken.values():
                yield f"line {number}", limits.too_large(limits.MAX_RECORD_BYTES, "one record")
            elif any(cell.strip(" \t\x1a") for cell in cells) and [cell.strip(" \t") for cell in cells] != names:
                yield f"line {number}", _record(names, cells)


def _record(names: list[str], cells: list[str]) -> bytes | Unreadable:
    needed = max((index for index, name in enumerate(names, 1) if name), default=0)
    if len(cells) < needed or any(cell.strip() for cell in cells[len(names) :]):
        return Unreadable(f"the row has {len(cells)} cell{'s' * (len(cells) != 1)}, and the header {len(names)}")
    record: dict[str, str] = {}
    for number, (name, cell) in enumerate(zip(names, cells, strict=False), 1):
        if name:
            record[f"{name} ({number})" if name in record else name] = cell
    return json.dumps(record, ensure_ascii=False).encode(RAW)
