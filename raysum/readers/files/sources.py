"""Finding the files behind the inputs: paths, folders, globs and storage URIs."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pyarrow import ArrowException, fs

from raysum.errors import InputError, UsageError, first_line, redact
from raysum.readers.files.names import is_litter, printable, split_of
from raysum.storage.location import Location

_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True, slots=True)
class Source:
    """One file to read."""

    location: Location
    name: str
    split: str | None = None
    size: int = 0
    modified: int = 0
    """In nanoseconds, or 0 if the storage doesn't say."""


STDIN = Source(Location("-"), "stdin")


@dataclass(frozen=True, slots=True)
class _Entry:
    location: Location
    is_folder: bool = False
    size: int = 0
    modified: int = 0


def find_sources(inputs: Sequence[str | os.PathLike[str]]) -> list[Source]:
    """Each file once: in the order of the inputs, and by path within one. An input without files raises."""
    sources = []
    for source in scan(inputs):
        if isinstance(source, InputError):
            raise source
        sources.append(source)
    return sources


def scan(inputs: Sequence[str | os.PathLike[str]]) -> Iterator[Source | InputError]:
    """As `find_sources`, but with an error in place of each input that has no files."""
    seen: set[Location] = set()
    for given in (os.fspath(name) for name in inputs):
        try:
            sources = _sources(given)
        except InputError as error:
            yield error
        except (OSError, ValueError, ArrowException, UsageError) as error:
            cause = getattr(error, "strerror", None) or first_line(error).removeprefix(f"{_shown(given)}: ")
            yield InputError(_shown(given), redact(cause))
        else:
            yield from (source for source in sources if source.location not in seen)
            seen.update(source.location for source in sources)


def _shown(given: str) -> str:
    # A URI's options can hold keys.
    return printable(redact(given.partition("?")[0]) if "://" in given else given)


def _sources(given: str) -> list[Source]:
    if not given:
        raise InputError("''", "the name is empty")
    if given == "-":
        return [STDIN]
    base = Location.of(given)
    # A name such as "paper [1].xml" is a glob only if no such file exists.
    if entry := _entry(base):
        files = list(_files(entry))
        if not files:
            raise InputError(_shown(given), "the folder holds no files to read")
    elif _WILDCARD.search(given.partition("?")[0] if base.root else given):
        pattern: list[str] = []
        while (start := _entry(base)) is None and base != base.parent:
            base, pattern = base.parent, [base.name, *pattern]
        files = [file for match in _matches(start, pattern) for file in _files(match)] if start else []
        if not files:
            raise InputError(_shown(given), "no file matches this pattern")
    else:
        raise InputError(_shown(given), "no such file or folder")

    named = len(base.parent.path.rstrip("/"))
    return [
        Source(f.location, printable(str(f.location)), split_of(f.location.path[named:].split("/")), f.size, f.modified)
        for f in sorted(set(files), key=lambda file: file.location)
    ]


def _entry(location: Location) -> _Entry | None:
    if not location.is_local:
        info = location.info()
        return None if info.type == fs.FileType.NotFound else _remote_entry(location, info)
    try:
        status = Path(location.path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return _Entry(location, stat.S_ISDIR(status.st_mode), status.st_size, status.st_mtime_ns)


def _remote_entry(location: Location, info: fs.FileInfo) -> _Entry:
    return _Entry(location, info.type == fs.FileType.Directory, info.size or 0, info.mtime_ns or 0)


def _children(folder: Location) -> list[_Entry]:
    if not folder.is_local:
        filesystem, path = folder.resolve()
        found = filesystem.get_file_info(fs.FileSelector(path))
        return [_remote_entry(folder / info.base_name, info) for info in found]
    children = []
    for child in Path(folder.path).iterdir():
        location = folder / child.name
        # A broken link stays in the list, so that reading it reports the cause.
        try:
            entry = _entry(location) or _Entry(location)
        except OSError:
            entry = _Entry(location)
        if not (entry.is_folder and _leads_back(child)):
            children.append(entry)
    return children


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(folder.samefile(parent) for parent in folder.parents)


def _files(entry: _Entry, named: bool = True) -> Iterator[_Entry]:
    if not entry.is_folder:
        yield entry
        return
    try:
        children = _children(entry.location)
    except PermissionError:
        if named:
            raise
        # One locked folder is one error, which reading it reports, and doesn't hide the rest.
        yield _Entry(entry.location)
        return
    for child in children:
        if not is_litter(child.location.name):
            yield from _files(child, named=False)


def _matches(entry: _Entry, pattern: Sequence[str]) -> Iterator[_Entry]:
    if not pattern:
        yield entry
    elif entry.is_folder:
        head, rest = pattern[0], pattern[1:]
        if head == "**":
            yield from _matches(entry, rest)
        for child in _children(entry.location):
            name = child.location.name
            if name == head or (fnmatchcase(name, head) and not is_litter(name)):
                yield from _matches(child, pattern if head == "**" else rest)
