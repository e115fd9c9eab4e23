"""Cutting a stream of JSON into records. Making papers of them is left to the workers."""

import json
import re
from collections.abc import Iterator

from raysum.errors import Unreadable
from raysum.readers import limits
from raysum.readers.files.streams import CHUNK, ITEM_BYTES, RAW, Stream

Piece = tuple[str, bytes | Unreadable]
"""A record's place in its file (`line 7`), and its JSON or why it has none."""

_LINES_TO_JUDGE = 5
_WHOLE_LINE = re.compile(r'\{\s*".*\}\s*')
_OBJECT = re.compile(r'\s*\{\s*"')
_ARRAY = re.compile(r'\s*\[\s*(?:(?:null|\{\s*\})\s*,\s*)*+\{\s*"')
# Between records stand brackets, commas, and the marks that Windows leaves where files were joined.
_FILLER = " \t\r\n,\x1a\xef\xbb\xbf"
_DECODER = json.JSONDecoder(strict=False, parse_int=str)


def records(stream: Stream, head: str) -> Iterator[Piece] | None:
    """None if a file that starts with `head` holds no JSON records."""
    lines = [line.strip() for line in re.split(r"[\r\n]+", head.strip(), maxsplit=_LINES_TO_JUDGE) if line.strip()]
    whole = [bool(_WHOLE_LINE.fullmatch(line)) for line in lines[:_LINES_TO_JUDGE]]
    is_object = bool(_OBJECT.match(head))
    if not whole or _ARRAY.match(head) or lines[0].endswith(("[", "{")):
        by_line = False
    else:
        # A file has an object a line even if some of its first lines are broken.
        by_line = whole[0] or 2 * sum(whole) > len(whole) or (is_object and (any(whole) or len(whole) == 1))
    if by_line:
        return _lines(stream)
    return _values(stream.narrowed()) if is_object or _ARRAY.match(head) else None


def _lines(stream: Stream) -> Iterator[Piece]:
    for number, line in stream.lines():
        if line is None:
            yield f"line {number}", limits.too_large(limits.MAX_RECORD_BYTES, "one record")
        elif line.strip(_FILLER):
            yield f"line {number}", line.rstrip(", \t\n\x1a").encode(RAW)


def _values(stream: Stream) -> Iterator[Piece]:
    """The values in an array, or one after another, however they are spread over lines."""
    text, line, open_arrays, ended = "", 1, 0, False
    while text or not ended:
        gap = text[: len(text) - len(text.lstrip(_FILLER + "[]"))]
        if end := _end_of_value(text, gap) or (len(text) if ended else 0):
            stream.meter.spend(ITEM_BYTES)
            open_arrays += gap.count("[") - gap.count("]")
            if end > len(gap):
                yield f"line {line + _breaks(gap)}", text[len(gap) : end].encode(RAW)
            text, line = text[end:], line + _breaks(text[:end])
        elif len(text) > limits.MAX_RECORD_BYTES:
            yield f"line {line}", limits.too_large(limits.MAX_RECORD_BYTES, "one record, so the rest can't be read")
            return
        else:
            more = stream.read(max(len(text), CHUNK))
            text, ended = text + more.decode(RAW), not more
    if open_arrays > 0:
        raise Unreadable("the JSON's array is truncated or damaged, and can't be read to its end")


def _end_of_value(text: str, gap: str) -> int | None:
    try:
        return _DECODER.raw_decode(text, len(gap))[1]
    except (ValueError, RecursionError):
        # It is unfinished or broken. If it is broken, the next record starts a line with the same indentation.
        indent = re.split(r"[\r\n]", gap)[-1].strip("[],")
        following = re.compile(rf"\}},?\s*[\r\n]{indent}\{{").search(text, len(gap))
        return following and following.start() + 1


def _breaks(text: str) -> int:
    return text.count("\n") or text.count("\r")
