"""The files in a tar or zip archive. They are only ever read as streams, so no name can lead onto the disk."""

import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from raysum.errors import first_line
from raysum.readers import limits
from raysum.readers.document import Unreadable
from raysum.readers.files.foreign import not_a_paper
from raysum.readers.files.streams import CHUNK, ITEM_BYTES, Meter, Read, Stream, counted

Member = tuple[str, Read | Unreadable]

_LINK = "a link or special file, not a document"
_LONGEST_HEADER = 1 << 20
_EXTRA_HEADERS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE, b"X")
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# zipfile unpacks all that it has read at once: LZMA is safe in small steps, and bzip2 in none.
_ZIP_STEPS = {zipfile.ZIP_STORED: CHUNK, zipfile.ZIP_DEFLATED: CHUNK, zipfile.ZIP_LZMA: 4096}


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") or head == bytes(tarfile.BLOCKSIZE)


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, which would lose the rest in silence."""

    @classmethod
    def fromtarfile(cls, tarfile_: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tarfile_)
        except (tarfile.HeaderError, ValueError, IndexError, RecursionError) as error:
            if str(error) == "end of file header":
                raise
            raise tarfile.ReadError(str(error)) from None

    def _proc_member(self, tarfile_: tarfile.TarFile) -> Self:
        if self.size < 0 or (self.type in _EXTRA_HEADERS and self.size > _LONGEST_HEADER):
            raise tarfile.ReadError("a header of impossible size")
        return super()._proc_member(tarfile_)  # type: ignore[misc]


class _Ending:
    """To skip a member, tarfile goes on reading past the end for as long as the header says."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._ends = 0

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self._ends += not chunk
        if self._ends > 100:
            raise EOFError
        return chunk


def tar_members(stream: Stream) -> Iterator[Member]:
    source: Any = _Ending(stream)
    with tarfile.open(fileobj=source, mode="r|", bufsize=CHUNK, tarinfo=_StrictHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would grow with the archive.
            if member.isfile():
                read = archive.extractfile(member).read1  # type: ignore[union-attr]
                yield member.name, counted(read, stream.meter.spend) if member.issparse() else read
            elif not member.isdir():
                yield member.name, Unreadable(_LINK)
        # Only zeros may follow; and a compressed file's checksum is tested only once it is read to its end.
        rest: Any = archive.fileobj
        for _ in range(limits.MAX_DOCUMENT_BYTES // CHUNK):
            if not (chunk := rest.read(CHUNK)):
                break
            if chunk.strip(b"\0"):
                raise Unreadable("data follows the end of the archive; if archives were joined, give them separately")


def zip_members(file: Any, meter: Meter) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Unreadable(f"the zip archive is truncated or damaged ({first_line(error)})") from None
    with archive:
        if not _OFFICE_MEMBERS.isdisjoint(archive.namelist()):
            raise not_a_paper("an Office document or e-book", "save it as PDF or text")
        meter.expect(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            meter.spend(ITEM_BYTES)
            if not (name := _zip_name(member)).endswith("/"):
                yield name, _zip_contents(archive, member, meter)


def _zip_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 without saying so.
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _zip_contents(archive: zipfile.ZipFile, member: zipfile.ZipInfo, meter: Meter) -> Read | Unreadable:
    if stat.S_ISLNK(member.external_attr >> 16):
        return Unreadable(_LINK)
    if member.flag_bits & _ENCRYPTED:
        return Unreadable("locked with a password; unpack the archive first")
    if not (step := _ZIP_STEPS.get(member.compress_type)):
        return Unreadable("packed by an unusual zip method; unpack the archive first")
    try:
        contents: Any = archive.open(member)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError) as error:
        return Unreadable(f"the archive is damaged ({first_line(error)})")
    return counted(lambda size: contents.read1(min(size, step)), meter.spend)
