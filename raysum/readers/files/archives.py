"""Taking documents out of a file, through any compression and archives, as a stream and in memory."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pyarrow import ArrowException

from raysum.errors import InputError, Unreadable, first_line, redact
from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.files import members
from raysum.readers.files.foreign import is_binary, refuse_by_members
from raysum.readers.files.names import is_litter, printable, split_of
from raysum.readers.files.sources import STDIN, Source
from raysum.readers.files.streams import Meter, Stream, UnpacksHugely
from raysum.readers.records import json_files, parquet, tables
from raysum.readers.records.json_files import Piece
from raysum.readers.registry import reader_for

Unpacked = Iterator[Document | InputError]

_HEAD = 1 << 20
_COMPRESSIONS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
_FAULTS = (*_DAMAGE, Unreadable, OSError, MemoryError, ArrowException)


def unpack(source: Source) -> Unpacked:
    """The documents in a file, each record as one. A damaged file gives those that are whole, and then an error."""
    meter = Meter()
    try:
        with _open(source) as file:
            stored = None if source == STDIN else source
            yield from _documents(
                Stream(file.read, meter, meter.earn), Document(source.name, b"", source.split), 0, stored
            )
    except (*_FAULTS, UnpacksHugely) as error:
        yield InputError(source.name, _cause(error))


def _open(source: Source) -> Any:
    if source == STDIN:
        return nullcontext(sys.stdin.buffer if sys.stdin else io.BytesIO())
    if not source.location.is_local:
        filesystem, key = source.location.resolve()
        # It is buffered because every read from an object store is a request.
        return filesystem.open_input_stream(key, compression=None, buffer_size=1 << 22)
    path = Path(source.location.path)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise Unreadable("not a regular file")  # Opening a pipe or a device could wait for ever.
    return path.open("rb")


def _cause(error: Exception) -> str:
    message = redact(first_line(error))
    if isinstance(error, Unreadable | UnpacksHugely | ArrowException):
        return message
    if isinstance(error, MemoryError):
        return "unpacking it needs more memory than there is"
    if isinstance(error, EOFError) or message in ("unexpected end of data", "truncated header", "empty header"):
        return "the archive is truncated: it ends before all of its contents"
    if isinstance(error, OSError) and not isinstance(error, gzip.BadGzipFile):
        return f"can't be read ({error.strerror or message})"
    return f"the archive is damaged ({message})"


def _documents(stream: Stream, file: Document, depth: int, stored: Source | None = None) -> Unpacked:
    """`file` has the name and the split, and no data yet. `stored` is given if the file is neither packed nor piped."""
    if depth > limits.MAX_NESTING:
        raise Unreadable(f"archives are nested deeper than the limit of {limits.MAX_NESTING}")
    head, meter = stream.peek(_HEAD), stream.meter
    if decompress := next((opener for magic, opener in _COMPRESSIONS.items() if head.startswith(magic)), None):
        with decompress(stream) as contents:
            # read1 hands over what precedes a fault, where read would discard it.
            yield from _documents(Stream(contents.read1, meter, meter.spend), file, depth + 1)
    elif head.startswith((b"<", b"%PDF-")) or reader_for(replace(file, data=head)):
        yield replace(file, data=stream.whole())
    elif head[257:263] in (b"ustar\0", b"ustar ") or head.startswith(bytes(tarfile.BLOCKSIZE)):
        yield from _members(members.tar_members(stream), file, depth + 1, in_one_stream=True)
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with _seekable(stream, stored, "a zip archive") as contents, members.open_zip(contents) as archive:
            refuse_by_members(archive.namelist())
            yield from _members(members.zip_members(archive, meter), file, depth + 1, in_one_stream=False)
    elif parquet.is_parquet(head):
        with _seekable(stream, stored, "a Parquet file") as contents:
            yield from _records(parquet.rows(contents, meter), file)
    else:
        yield from _text_records(stream, head.decode(stream.wide_encoding() or "utf-8-sig", "replace"), file)


def _seekable(stream: Stream, stored: Source | None, what: str) -> AbstractContextManager[Any]:
    """Zip and Parquet keep their index at the end."""
    if not stored:
        return io.BytesIO(stream.whole(f"{what} that is itself packed or piped"))
    stream.meter.earn(stored.size)
    return Path(stored.location.path).open("rb") if stored.location.is_local else stored.location.open()


def _members(found: Iterator[members.Member], archive: Document, depth: int, in_one_stream: bool) -> Unpacked:
    name = None
    for path, contents in found:
        if any(map(is_litter, parts := path.split("/"))):
            continue
        name = f"{archive.name}:{printable(path.removeprefix('./'))}"
        if isinstance(contents, Unreadable):
            yield InputError(name, str(contents))
            continue
        try:
            yield from _documents(contents, Document(name, b"", archive.split or split_of(parts)), depth)
        except _FAULTS as error:
            if in_one_stream and error is contents.fault:
                raise  # It is the archive that is broken, and not this member.
            yield InputError(name, _cause(error))
    if name is None:
        raise Unreadable("the archive holds no files to read")


def _text_records(stream: Stream, head: str, file: Document) -> Unpacked:
    """The records of a JSON file or a table. Any other file is one document."""
    if not is_binary(head) and (pieces := json_files.records(stream, head)):
        first: list[Piece] = []
        try:
            first.extend(islice(pieces, 2))
        except Exception:
            yield from _records(iter(first), file) if first else ()
            raise
        # A file with one object is named, and names its paper, as any other file does.
        if len(first) == 1 and isinstance(data := first[0][1], bytes) and not head.lstrip().startswith("["):
            yield replace(file, data=data)
        else:
            yield from _records(chain(first, pieces), file)
    elif not is_binary(head) and (header := tables.find_header(head, file.name)):
        yield from _records(tables.rows(stream, header), file)
    else:
        yield replace(file, data=stream.whole())


def _records(pieces: Iterator[Piece], file: Document) -> Unpacked:
    number = 0
    for number, (place, data) in enumerate(pieces, 1):
        name = f"{file.name}, {place}"
        yield InputError(name, str(data)) if isinstance(data, Unreadable) else Document(name, data, file.split, number)
    if not number:
        raise Unreadable("the table has no rows")
