"""Finding the files behind the inputs: paths, folders, globs and storage URIs."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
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
    # A URI's options are left out of messages, because they can hold secret keys.
    return printable(redact(given.partition("?")[0]) if "://" in given else given)


def _sources(given: str) -> list[Source]:
    if not given:
        raise InputError("''", "the name is empty")
    if given == "-":
        return [STDIN]
    base = Location.of(given)
    # A name such as "paper [1].xml" is a glob only if no such file exists.
    if _exists(base):
        files, cause = _files(base), "the folder holds no files to read"
    elif _WILDCARD.search(given.partition("?")[0] if base.root else given):
        pattern = base.path
        while not _exists(base) and base != base.parent:
            base = base.parent
        files = [file for match in _matches(base, pattern[len(base.path) :].lstrip("/")) for file in _files(match)]
        cause = "no file matches this pattern"
    else:
        files, cause = [], "no such file or folder"
    if not files:
        raise InputError(_shown(given), cause)
    named = len(base.parent.path.rstrip("/"))
    return [
        Source(file, printable(str(file)), split_of(file.path[named:].split("/")), size, modified)
        for file, size, modified in sorted(set(files))
    ]


def _exists(location: Location) -> bool:
    # pyarrow takes only names that are valid UTF-8.
    return Path(location.path).exists() if location.is_local else location.exists()


def _matches(folder: Location, pattern: str) -> list[Location]:
    if folder.is_local:
        found = glob.glob(pattern, root_dir=folder.path, recursive=True)  # noqa: PTH207 (Path.glob follows no links)
        found = [path.rstrip("/") for path in found if not _leads_back(Path(folder.path, path))]
    else:
        from fsspec.implementations.arrow import ArrowFSWrapper

        filesystem, root = folder.resolve()
        found = [path.removeprefix(root).strip("/") for path in ArrowFSWrapper(filesystem).glob(f"{root}/{pattern}")]
    return [folder / path for path in found if not any(map(is_litter, {*path.split("/")} - {*pattern.split("/")}))]


def _leads_back(path: Path) -> bool:
    """Whether the path passes through a link to one of its own parents."""
    return any(
        step.is_symlink() and step.is_dir() and any(map(step.samefile, step.parents)) for step in (path, *path.parents)
    )


def _files(location: Location) -> list[tuple[Location, int, int]]:
    """This file, or every file below this folder, with its size and its time of change."""
    if not location.is_local:
        filesystem, root = location.resolve()
        found = filesystem.get_file_info(fs.FileSelector(root, recursive=True) if location.is_folder() else [root])
        below = {info.path.removeprefix(root): info for info in found if info.is_file}
        kept = (path for path in below if not any(map(is_litter, path.split("/"))))
        return [(Location(location.path + p, location.root), below[p].size, below[p].mtime_ns or 0) for p in kept]
    # A locked folder or a broken link stays in the list, so that reading it reports the cause.
    paths = [] if Path(location.path).is_dir() else [location.path]
    walk = os.walk(location.path, followlinks=True, onerror=lambda error: paths.append(error.filename))
    for folder, folders, names in () if paths else walk:
        folders[:] = [name for name in folders if not (is_litter(name) or _leads_back(Path(folder, name)))]
        paths += (f"{folder.rstrip('/')}/{name}" for name in names if not is_litter(name))
    return [(Location(path), *_size_and_time(path)) for path in paths]


def _size_and_time(path: str) -> tuple[int, int]:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_size, status.st_mtime_ns
    return 0, 0
