"""Taking documents out of compressed files and archives, as a stream and in memory."""

import bz2
import gzip
import lzma
import stat
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from pyarrow import ArrowException

from raysum.errors import InputError, UsageError, first_line
from raysum.storage import Location, redact
from raysum.text.readers.document import Document, Unreadable
from raysum.text.readers.names import is_litter, printable, split_of
from raysum.text.readers.sources import Source

MAX_DOCUMENT_BYTES = 256 << 20
MAX_NESTING = 6

_CHUNK = 1 << 16
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_FAULTS = (Unreadable, OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, ArrowException, UsageError)


class _Broken(Exception):
    """A fault of an enclosing archive, on its way past the member that was being read."""


class _Stream:
    """A stream whose first block is known before it is read."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.head = b""
        while len(self.head) < tarfile.BLOCKSIZE and (chunk := read(tarfile.BLOCKSIZE - len(self.head))):
            self.head += chunk
        self._unread = self.head

    def read(self, size: int) -> bytes:
        if not self._unread:
            return self._read(size)
        chunk, self._unread = self._unread[:size], self._unread[size:]
        return chunk


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, which would lose the rest in silence."""

    @classmethod
    def fromtarfile(cls, tarfile_: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tarfile_)
        except tarfile.HeaderError as error:
            if str(error) == "end of file header":
                raise
            raise tarfile.ReadError(str(error)) from None


def unpack(source: Source) -> Iterator[Document | InputError]:
    """The documents in a file. A damaged archive gives those that are whole, and then an error."""
    try:
        with _open(source.location) as file:
            yield from _documents(_Stream(file.read), source.name, source.split, 0)
    except _FAULTS as error:
        yield InputError(source.name, _cause(error))


def _open(location: Location) -> Any:
    if not location.is_local:
        filesystem, path = location.resolve()
        # Buffered, because every read from an object store is a request.
        return filesystem.open_input_stream(path, compression=None, buffer_size=1 << 22)
    mode = Path(location.path).stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise Unreadable("not a regular file")  # Opening a pipe could wait for ever.
    return Path(location.path).open("rb")


def _cause(error: Exception) -> str:
    message = redact(first_line(error))
    if isinstance(error, Unreadable | UsageError | ArrowException):
        return message
    if isinstance(error, EOFError) or message in ("unexpected end of data", "truncated header", "empty header"):
        return "the archive is truncated: it ends before all of its contents"
    if isinstance(error, OSError) and not isinstance(error, gzip.BadGzipFile):
        return f"can't be read ({error.strerror or message})"
    return f"the archive is damaged ({message})"


def _documents(stream: _Stream, name: str, split: str | None, depth: int) -> Iterator[Document | InputError]:
    if depth > MAX_NESTING:
        raise Unreadable(f"archives are nested more than {MAX_NESTING} deep")
    for magic, decompress in _COMPRESSIONS.items():
        if stream.head.startswith(magic):
            with decompress(stream) as file:
                # read1 hands over what precedes a fault, where read would discard it.
                yield from _documents(_Stream(file.read1), name, split, depth + 1)
            return
    if stream.head[257:263] in (b"ustar\0", b"ustar ") or stream.head == bytes(tarfile.BLOCKSIZE):
        yield from _members(stream, name, split, depth + 1)
    else:
        yield Document(name, _read_whole(stream), split)


def _read_whole(stream: _Stream) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_DOCUMENT_BYTES:
            raise Unreadable(f"larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB for one document")
    return b"".join(chunks)


def _members(stream: Any, name: str, split: str | None, depth: int) -> Iterator[Document | InputError]:
    found = False
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would grow with the archive.
            parts = member.name.split("/")
            if member.isdir() or any(map(is_litter, parts)):
                continue
            found = True
            inner = f"{name}:{printable(member.name.removeprefix('./'))}"
            if not member.isfile():
                yield InputError(inner, "a link or special file, not a document")
                continue
            try:
                contents = _Stream(_guarded(archive.extractfile(member)))
                yield from _documents(contents, inner, split or split_of(parts[:-1]), depth)
            except _Broken as broken:
                raise broken.args[0] from None
            except _FAULTS as error:
                yield InputError(inner, _cause(error))
        # Only zeros may follow; and a compressed file's checksum is tested only once it is read to its end.
        rest: Any = archive.fileobj
        for _ in range(MAX_DOCUMENT_BYTES // _CHUNK):
            if not (chunk := rest.read(_CHUNK)):
                break
            if chunk.strip(b"\0"):
                raise Unreadable("data follows the end of the archive; if archives were joined, give them separately")
    if not found:
        raise Unreadable("the archive holds no files to read")


def _guarded(member: Any) -> Callable[[int], bytes]:
    def read(size: int) -> bytes:
        try:
            return member.read(size)
        except _FAULTS as error:
            raise _Broken(error) from None

    return read
