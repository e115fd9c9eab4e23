"""What a format's reader is given, and how it refuses."""

import re
from dataclasses import dataclass, field

_EXTENSIONS = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{0,7})?(\.(gz|xz|bz2))?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    """The bytes of one file, archive member or record, unpacked but not parsed."""

    name: str
    """For a record, its file and its place there: `train.csv, line 7`."""
    data: bytes = field(repr=False)
    split: str | None = None
    record: int = 0
    """Which record of its file this is, from 1; its data is then a JSON object. 0 for a whole file."""

    @property
    def file(self) -> str:
        return self.name.rpartition(", ")[0] if self.record else self.name

    @property
    def stem(self) -> str:
        """The file's name without folders, archive or extension: a paper's id of last resort."""
        stem = _EXTENSIONS.sub("", re.split(r"[/:]", self.file)[-1], count=1)
        return f"{stem}-{self.record}" if self.record else stem


class Unreadable(Exception):
    """The cause for which something can't be read. Whoever knows its name turns this into an `InputError`."""


Piece = tuple[str, bytes | Unreadable]
"""A record's place in its file (`line 7`), and its JSON or why it has none."""
