"""From the inputs that a user names to papers, in three steps that can run on different machines.

`find_sources` lists files, `unpack` takes the documents out of one file, and `parse` reads one document.
"""

import os
from collections.abc import Iterator, Sequence

from raysum.errors import InputError
from raysum.paper import Paper
from raysum.text.readers.archives import unpack
from raysum.text.readers.document import Document
from raysum.text.readers.formats import parse
from raysum.text.readers.sources import Source, find_sources, scan

__all__ = ["Document", "Source", "find_sources", "parse", "read_all", "unpack"]


def read_all(inputs: Sequence[str | os.PathLike[str]]) -> Iterator[tuple[str, Paper] | InputError]:
    """Every paper with the name of its document, and an error in place of whatever can't be read."""
    for source in scan(inputs):
        for document in [source] if isinstance(source, InputError) else unpack(source):
            if isinstance(document, InputError):
                yield document
                continue
            for paper in parse(document):
                yield paper if isinstance(paper, InputError) else (document.name, paper)
