"""The JATS articles among some inputs, and archives of them."""

import io
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import find_sources


def articles(inputs: Sequence[str]) -> Iterator[Document]:
    for source in find_sources(inputs):
        yield from (item for item in unpack(source) if isinstance(item, Document) and b"<article" in item.data)


def write_archive(file: Path, contents: Iterable[bytes], level: int = 6) -> Path:
    """A `.tar.gz`, as PMC's bulk packages are."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(file, "w:gz", compresslevel=level, format=tarfile.GNU_FORMAT) as archive:
        for number, data in enumerate(contents):
            member = tarfile.TarInfo(f"{number}.nxml")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file
