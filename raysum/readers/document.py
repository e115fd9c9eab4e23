"""What a format's reader is given."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from raysum.config.prepare import Columns
from raysum.readers.files.foreign import refuse_by_signature
from raysum.storage.decoding import decode

_EXTENSIONS = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{0,7})?(\.(gz|xz|bz2))?$", re.IGNORECASE)


@dataclass(frozen=True)
class Document:
    """The bytes of one file, archive member or record, unpacked but not parsed."""

    name: str
    """For a record, its file and its place there: `train.csv, line 7`."""
    data: bytes = field(repr=False)
    split: str | None = None
    record: int = 0
    """Which record of its file this is, from 1; its data is then a JSON object. 0 for a whole file."""
    columns: Columns = field(default_factory=Columns)

    @cached_property
    def text(self) -> str:
        """Raises `Unreadable` if the data isn't text."""
        refuse_by_signature(self.data)
        return decode(self.data)

    @property
    def stem(self) -> str:
        """The file's name without folders, archive or extension: a paper's id of last resort."""
        file = self.name.rpartition(", ")[0] if self.record else self.name
        stem = _EXTENSIONS.sub("", re.split(r"[/:]", file)[-1], count=1)
        return f"{stem}-{self.record}" if self.record else stem
