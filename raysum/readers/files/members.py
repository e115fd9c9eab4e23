"""The files in a tar or zip archive. They are only ever read as streams, so no name can lead onto the disk."""

import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from raysum.errors import Unreadable, first_line
from raysum.readers import limits
from raysum.readers.files.streams import CHUNK, ITEM_BYTES, Meter, Stream

Member = tuple[str, Stream | Unreadable]

_LINK = "a link or special file, not a document"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# zipfile unpacks at once all that it has read. With LZMA that is safe in small steps, and with bzip2 in none.
_ZIP_STEPS = {zipfile.ZIP_STORED: CHUNK, zipfile.ZIP_DEFLATED: CHUNK, zipfile.ZIP_LZMA: 4096}


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end, which would lose the rest in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.HeaderError, ValueError, IndexError, RecursionError) as error:
            if str(error) == "end of file header":
                raise
            raise tarfile.ReadError(str(error)) from None


def tar_members(stream: Any) -> Iterator[Member]:
    archive: Any = tarfile.open(fileobj=stream, mode="r|", bufsize=CHUNK, tarinfo=_StrictHeader)  # noqa: SIM115
    while member := archive.next():
        archive.members.clear()  # Otherwise this list would grow with the archive.
        if not member.isdir() and (member.islnk() or member.issym() or member.isdev()):
            yield member.name, Unreadable(_LINK)
        elif file := archive.extractfile(member):
            # The holes of a sparse file come out as zeros that were never read.
            contents = Stream(file.read1, stream.meter, stream.meter.spend if member.issparse() else int)
            yield member.name, contents
            # To skip what is left, tarfile would read on past the archive's end for as long as the header says.
            while contents.read():
                pass
    # Only zeros may follow. Reading them also makes a compressed file test its checksum.
    for _ in range(limits.MAX_DOCUMENT_BYTES // CHUNK):
        if not (chunk := archive.fileobj.read(CHUNK)):
            break
        if chunk.strip(b"\0"):
            raise Unreadable("data follows the end of the archive; if archives were joined, give them separately")


def open_zip(file: Any) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Unreadable(f"the zip archive is truncated or damaged ({first_line(error)})") from None


def zip_members(archive: zipfile.ZipFile, meter: Meter) -> Iterator[Member]:
    meter.expect(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        meter.spend(ITEM_BYTES)
        name = member.filename.replace("\\", "/")
        with suppress(UnicodeError):  # macOS and Linux write names in UTF-8 without saying so.
            name = name if member.flag_bits & _UTF8_NAME else name.encode("cp437").decode()
        if not name.endswith("/"):
            yield name, _zip_contents(archive, member, meter)


def _zip_contents(archive: zipfile.ZipFile, member: zipfile.ZipInfo, meter: Meter) -> Stream | Unreadable:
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
    return Stream(lambda _: contents.read1(step), meter, meter.spend)
