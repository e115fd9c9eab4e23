"""Taking documents out of a file, through any compression and archives, as a stream and in memory."""

import bz2
import gzip
import io
import lzma
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pyarrow import ArrowException

from raysum.errors import InputError, UsageError, first_line, redact
from raysum.readers import limits
from raysum.readers.document import Document, Piece, Unreadable
from raysum.readers.files import members
from raysum.readers.files.decoding import decode
from raysum.readers.files.foreign import is_binary
from raysum.readers.files.names import extension, is_litter, printable, split_of
from raysum.readers.files.sources import STDIN, Source
from raysum.readers.files.streams import Meter, Read, Stream, UnpacksHugely, counted
from raysum.readers.records import json_files, parquet, tables

Unpacked = Iterator[Document | InputError]

_HEAD = 1 << 20
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
_FAULTS = (*_DAMAGE, Unreadable, OSError, MemoryError, ArrowException, UsageError)


class _Broken(Exception):
    """A fault of an enclosing tar archive, on its way past the member that was being read."""


@dataclass(frozen=True, slots=True)
class _File:
    name: str
    split: str | None
    depth: int = 0
    source: Source | None = None
    """Set if the file is stored as it is, so that it can be read out of order."""


def unpack(source: Source) -> Unpacked:
    """The documents in a file, each record as one. A damaged file gives those that are whole, and then an error."""
    meter = Meter()
    try:
        with _open(source) as file:
            stream = Stream(counted(file.read, meter.earn), meter)
            yield from _documents(stream, _File(source.name, source.split, 0, None if source == STDIN else source))
    except (*_FAULTS, UnpacksHugely) as error:
        yield InputError(source.name, _cause(error))


def _open(source: Source) -> Any:
    if source == STDIN:
        return nullcontext(sys.stdin.buffer if sys.stdin else io.BytesIO())
    if not source.location.is_local:
        filesystem, path = source.location.resolve()
        # Buffered, because every read from an object store is a request.
        return filesystem.open_input_stream(path, compression=None, buffer_size=1 << 22)
    mode = Path(source.location.path).stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise Unreadable("not a regular file")  # Opening it could wait for ever.
    return Path(source.location.path).open("rb")


def _cause(error: Exception) -> str:
    message = redact(first_line(error))
    if isinstance(error, Unreadable | UnpacksHugely | UsageError | ArrowException):
        return message
    if isinstance(error, MemoryError):
        return "unpacking it needs more memory than there is"
    if isinstance(error, EOFError) or message in ("unexpected end of data", "truncated header", "empty header"):
        return "the archive is truncated: it ends before all of its contents"
    if isinstance(error, OSError) and not isinstance(error, gzip.BadGzipFile):
        return f"can't be read ({error.strerror or message})"
    return f"the archive is damaged ({message})"


def _documents(stream: Stream, file: _File) -> Unpacked:
    if file.depth > limits.MAX_NESTING:
        raise Unreadable(f"archives are nested deeper than the limit of {limits.MAX_NESTING}")
    head, meter = stream.peek(tarfile.BLOCKSIZE), stream.meter
    inner = replace(file, depth=file.depth + 1, source=None)
    if decompress := next((opener for magic, opener in _COMPRESSIONS.items() if head.startswith(magic)), None):
        with decompress(stream) as contents:
            # read1 hands over what precedes a fault, where read would discard it.
            yield from _documents(Stream(counted(contents.read1, meter.spend), meter), inner)
    elif members.is_tar(head):
        yield from _members(members.tar_members(stream), inner, meter, _passing_faults_on)
    elif members.is_zip(head):
        with _seekable(stream, file, "a zip archive") as contents:
            yield from _members(members.zip_members(contents, meter), inner, meter, lambda read: read)
    elif parquet.is_parquet(head):
        with _seekable(stream, file, "a Parquet file") as contents:
            yield from _records(parquet.rows(contents, meter), file)
    else:
        yield from _contents(stream, file)


def _seekable(stream: Stream, file: _File, what: str) -> AbstractContextManager[Any]:
    """Zip and Parquet keep their index at the end."""
    if not file.source:
        return io.BytesIO(stream.whole(f"{what} that is itself packed or piped"))
    stream.meter.earn(file.source.size)
    location = file.source.location
    return Path(location.path).open("rb") if location.is_local else location.open()


def _members(found: Iterator[members.Member], archive: _File, meter: Meter, guard: Callable[[Read], Read]) -> Unpacked:
    empty = True
    for path, read in found:
        parts = path.split("/")
        if any(map(is_litter, parts)):
            continue
        empty = False
        name = f"{archive.name}:{printable(path.removeprefix('./'))}"
        split = archive.split or split_of(parts)
        try:
            if isinstance(read, Unreadable):
                raise read
            yield from _documents(Stream(guard(read), meter), _File(name, split, archive.depth))
        except _Broken as broken:
            raise broken.args[0] from None
        except _FAULTS as error:
            yield InputError(name, _cause(error))
    if empty:
        raise Unreadable("the archive holds no files to read")


def _passing_faults_on(read: Read) -> Read:
    def guarded(size: int) -> bytes:
        try:
            return read(size)
        except _FAULTS as error:
            raise _Broken(error) from None

    return guarded


def _contents(stream: Stream, file: _File) -> Unpacked:
    # Most documents are XML or PDF, and needn't be decoded here.
    head = "" if stream.peek(5).startswith((b"<", b"%PDF-")) else decode(stream.peek(_HEAD))
    if not head or is_binary(head):
        yield Document(file.name, stream.whole(), file.split)
    elif json_files.is_lines(head):
        yield from _records_or_whole(json_files.lines(stream), file)
    elif json_files.is_object(head):
        yield from _records_or_whole(json_files.objects(stream), file)
    elif json_files.is_array(head):
        yield from _records(json_files.objects(stream), file)
    elif header := tables.find_header(head, extension(file.name) in tables.EXTENSIONS):
        yield from _records(tables.rows(stream, header), file)
    else:
        yield Document(file.name, stream.whole(), file.split)


def _records(pieces: Iterator[Piece], file: _File) -> Unpacked:
    number = 0
    for number, (place, data) in enumerate(pieces, 1):
        name = f"{file.name}, {place}"
        yield InputError(name, str(data)) if isinstance(data, Unreadable) else Document(name, data, file.split, number)
    if not number:
        raise Unreadable("the table has no rows")


def _records_or_whole(pieces: Iterator[Piece], file: _File) -> Unpacked:
    """A file with one object is named, and names its paper, as any other file does."""
    first: list[Piece] = []
    try:
        first.extend(islice(pieces, 2))
    except Exception:
        yield from _records(iter(first), file) if first else ()
        raise
    if len(first) == 1 and isinstance(data := first[0][1], bytes):
        yield Document(file.name, data, file.split)
    else:
        yield from _records(chain(first, pieces), file)
