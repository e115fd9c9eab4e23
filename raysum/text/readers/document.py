"""What a format's reader is given, and how it refuses."""

import re
from dataclasses import dataclass, field

_EXTENSIONS = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{0,7})?(\.(gz|xz|bz2))?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    """The bytes of one file or archive member, unpacked but not parsed."""

    name: str
    data: bytes = field(repr=False)
    split: str | None = None

    @property
    def stem(self) -> str:
        """The file's name without folders, archive or extension: a paper's id of last resort."""
        return _EXTENSIONS.sub("", re.split(r"[/:]", self.name)[-1], count=1)


class Unreadable(Exception):
    """The cause for which something can't be read. Whoever knows its name turns this into an `InputError`."""
