"""What the names of files and folders say."""

import os
import re
from collections.abc import Sequence

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "devel", "development"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SYSTEM = frozenset({"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "icon\r"})
_SHARD = re.compile(r"-\d+-of-\d+(?:-\w+)?$")


def split_of(parts: Sequence[str]) -> str | None:
    """The split that the innermost of a path's parts names, if any does."""
    for part in reversed(parts):
        if split := _SPLITS.get(_SHARD.sub("", part.partition(".")[0].lower())):
            return split
    return None


def is_litter(name: str) -> bool:
    """Whether this is a hidden file or folder, or one that an operating system or Office leaves behind."""
    return (name.startswith((".", "~$")) and name not in (".", "..")) or name.lower() in _SYSTEM


def printable(name: str) -> str:
    """A name that can be written as UTF-8, even if its bytes on disk are in another encoding."""
    # The usual name isn't copied, because the driver holds one for each file of a corpus.
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def is_named_as_table(name: str) -> bool:
    """A name only ever settles what the content leaves open."""
    return bool(re.search(r"\.(?:csv|tsv|tab)(?:\.(?:gz|xz|bz2))?$", name.lower()))
