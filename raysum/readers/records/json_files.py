"""Cutting a stream of JSON into records without parsing them, which is the workers' job."""

import re
from collections.abc import Iterator

from raysum.readers import limits
from raysum.readers.document import Piece, Unreadable
from raysum.readers.files.streams import ITEM_BYTES, Stream

_LINES_TO_JUDGE = 5
_WHOLE_LINE = re.compile(r'\{\s*".*\}\s*')
_OBJECT = re.compile(r'\s*\{\s*"')
_ARRAY = re.compile(r'\s*\[\s*(?:(?:null|\{\s*\})\s*,\s*)*+\{\s*"')
_FILLER = re.compile(rb"(?:[\s,\x1a]|\xef\xbb\xbf)*+")
# A line break ends a string too, so that a lost quotation mark spoils only its own record.
_IN_STRING = re.compile(rb'(?:[^"\\\n]++|\\.)*+', re.DOTALL)
_TO_BRACE = re.compile(rb'(?:[^"{}]++|"(?:[^"\\\n]++|\\.)*+["\n])*+', re.DOTALL)


def is_lines(head: str) -> bool:
    """Whether a file that starts like this has an object a line, even if some are broken."""
    lines = [line for line in re.split(r"[\r\n]+", head.strip(), maxsplit=_LINES_TO_JUDGE) if line.strip()]
    lines = [line.strip() for line in lines[:_LINES_TO_JUDGE]]
    if not lines or lines[0].endswith(("[", "{")) or _ARRAY.match(head):
        return False
    if len(lines) == 1:
        return bool(_OBJECT.match(head))
    whole = [bool(_WHOLE_LINE.fullmatch(line)) for line in lines]
    return whole[0] or 2 * sum(whole) > len(lines) or (any(whole) and bool(_OBJECT.match(head)))


def is_array(head: str) -> bool:
    return bool(_ARRAY.match(head))


def is_object(head: str) -> bool:
    return bool(_OBJECT.match(head))


def lines(stream: Stream) -> Iterator[Piece]:
    for number, line in enumerate(stream.lines(), 1):
        if line is None:
            yield f"line {number}", limits.too_large(limits.MAX_RECORD_BYTES, "one record")
        elif not _FILLER.fullmatch(line):
            yield f"line {number}", line.rstrip(b", \t\r\n\x1a")


def objects(stream: Stream) -> Iterator[Piece]:
    """The objects in an array, or one after another, however they are spread over lines."""
    buffer = bytearray()
    at = depth = open_arrays = 0
    line = 1
    in_string = False

    def take(end: int) -> tuple[str, bytes]:
        nonlocal at, line
        place, taken = f"line {line}", bytes(buffer[:end])
        del buffer[:end]
        at, line = at - end, line + (taken.count(b"\n") or taken.count(b"\r"))
        return place, taken

    def between() -> Iterator[Piece]:
        nonlocal open_arrays
        take(_end(_FILLER, buffer, 0))
        place, gap = take(at)
        open_arrays += gap.count(b"[") - gap.count(b"]")
        if not _FILLER.fullmatch(gap.translate(None, b"[]")):
            yield place, Unreadable("the JSON holds something here that is not a record")

    for chunk in stream.narrow_chunks():
        buffer += chunk
        while True:
            at = _end(_IN_STRING if in_string else _TO_BRACE, buffer, at)
            mark = buffer[at : at + 1]
            if mark in (b"", b"\\"):
                break
            stream.meter.spend(ITEM_BYTES)
            if mark == b"{" and not depth:
                yield from between()
            at += 1
            if mark == b"{":
                depth += 1
            elif mark != b"}":
                in_string = not in_string
            elif depth and not (depth := depth - 1):
                yield take(at)
        if len(buffer) > limits.MAX_RECORD_BYTES:
            yield f"line {line}", limits.too_large(limits.MAX_RECORD_BYTES, "one record, so the rest can't be read")
            return
    at = len(buffer)
    if depth:
        yield take(at)
        return
    yield from between()
    if open_arrays > 0:
        raise Unreadable("the JSON is truncated: it ends before its array does")


def _end(pattern: re.Pattern[bytes], buffer: bytearray, start: int) -> int:
    match = pattern.match(buffer, start)
    return match.end() if match else start
