"""Paths on any pyarrow filesystem, with writes that are whole or absent."""

import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from pyarrow import ArrowException, fs

from raysum.environment import NO_INSTANCE_ROLE, unless_set, variables
from raysum.errors import RaysumError, UsageError, first_line, redact

_URI = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_UNFINISHED = ".unfinished-"
# This matches the working folder of a `ray job submit` job, which Ray deletes afterwards.
_JOB_FOLDER = re.compile(r".*/runtime_resources/working_dir_files/[^/]+/?")


@cache
def _filesystem(root: str) -> tuple[fs.FileSystem, str]:
    try:
        with variables(unless_set(NO_INSTANCE_ROLE)):
            filesystem, path = fs.FileSystem.from_uri(root)
    except (ArrowException, OSError) as error:
        raise UsageError(redact(f"{root}: {first_line(error)}")) from None
    return filesystem, path.rstrip("/")


@dataclass(frozen=True, order=True)
class Location:
    """A file or folder: an absolute local path, or a storage URI. It pickles as text, so it can go to any node."""

    path: str
    root: str = ""
    """Scheme, bucket and options of a remote location; empty for a local one."""

    @classmethod
    def of(cls, name: "str | os.PathLike[str] | Location") -> "Location":
        if isinstance(name, Location):
            return name
        text = os.fspath(name)
        if not _URI.match(text):
            # Unlike Path's, this leaves an unknown "~name" alone.
            local = cls(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111
            if _JOB_FOLDER.match(local.path) and not set(text) & set("*?[") and not local.exists():
                # A missing path is an output or data that wasn't uploaded. Neither belongs in a job's folder.
                local.require_lasting()
            return local
        parts = urlsplit(text)
        if parts.scheme == "file":
            return cls(os.path.normpath(unquote(parts.path)))
        query = f"?{parts.query}" if parts.query else ""
        return cls(unquote(parts.path).rstrip("/"), f"{parts.scheme}://{parts.netloc}{query}")

    @property
    def uri(self) -> str:
        """Text that `Location.of` turns back into this location."""
        base, mark, query = self.root.partition("?")
        return f"{base}{self.path}{mark}{query}"

    def __str__(self) -> str:
        return redact(self.root.partition("?")[0]) + self.path

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.path.rstrip('/')}/{name}", self.root)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.path.rpartition("/")[0] or ("" if self.root else "/"), self.root)

    @property
    def is_local(self) -> bool:
        return not self.root

    def require_lasting(self) -> None:
        """Refuse a place that disappears with the Ray job that we run in."""
        if self.is_local and (job := _JOB_FOLDER.match(self.path)):
            raise UsageError(
                f"{self.path[job.end() :] or '.'}: in a Ray job, a relative path leads into a temporary copy of the "
                "uploaded code. Give an absolute path that every node sees, or a storage URI"
            )

    def resolve(self) -> tuple[fs.FileSystem, str]:
        if self.is_local:
            return fs.LocalFileSystem(), self.path
        filesystem, prefix = _filesystem(self.root)
        return filesystem, prefix + self.path

    def info(self) -> fs.FileInfo:
        filesystem, path = self.resolve()
        return filesystem.get_file_info(path)

    def exists(self) -> bool:
        return self.info().type != fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.info().type == fs.FileType.Directory

    def children(self) -> list["Location"]:
        """What lies directly inside, by name; nothing if this doesn't exist."""
        filesystem, path = self.resolve()
        found = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
        return sorted(self / info.base_name for info in found if not info.base_name.startswith(_UNFINISHED))

    def files(self) -> list["Location"]:
        """Every file below this folder, by path."""
        filesystem, path = self.resolve()
        found = filesystem.get_file_info(fs.FileSelector(path, recursive=True, allow_not_found=True))
        whole = (info for info in found if info.is_file and not info.base_name.startswith(_UNFINISHED))
        return sorted(self / info.path[len(path) :].lstrip("/") for info in whole)

    def open(self) -> Any:
        """A seekable binary file."""
        filesystem, path = self.resolve()
        return filesystem.open_input_file(path)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def read_json(self) -> Any:
        try:
            return json.loads(self.read_bytes())
        except ValueError as error:
            raise RaysumError(f"{self}: damaged ({first_line(error)})") from None

    @contextmanager
    def writer(self) -> Iterator[Any]:
        """A binary file that appears under this name only once it is whole."""
        if not self.is_local:
            # An object store publishes on close, so a failed write must not reach it at all.
            with tempfile.SpooledTemporaryFile(max_size=1 << 26) as spool:
                yield spool
                spool.seek(0)
                filesystem, path = self.resolve()
                if filesystem.type_name not in ("s3", "gcs", "abfs"):
                    filesystem.create_dir(self.parent.resolve()[1])
                with filesystem.open_output_stream(path, compression=None) as stream:
                    shutil.copyfileobj(spool, stream, 1 << 23)
            return
        self.require_lasting()
        target = Path(self.path)
        if target.is_dir():
            raise UsageError(f"{self} is a folder, and a file is to be written there")
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f"{_UNFINISHED}{uuid.uuid4().hex}")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or first_line(error), error.filename or self.path) from error
        finally:
            partial.unlink(missing_ok=True)

    def write_bytes(self, data: bytes) -> None:
        with self.writer() as file:
            file.write(data)

    def write_json(self, value: Any) -> None:
        self.write_bytes((json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode())

    def copy_to(self, target: "Location") -> None:
        with self.open() as source, target.writer() as file:
            shutil.copyfileobj(source, file, 1 << 23)

    def copy_folder_to(self, target: "Location", last: str) -> None:
        """Copy every file, and the one named `last` after the others: its presence says that the copy is whole."""
        names = [file.path[len(self.path) + 1 :] for file in self.files()]
        for name in sorted(names, key=lambda name: name == last):
            (self / name).copy_to(target / name)

    def remove(self) -> None:
        filesystem, path = self.resolve()
        with suppress(FileNotFoundError):
            if self.is_folder():
                filesystem.delete_dir(path)
            elif self.exists():
                filesystem.delete_file(path)
