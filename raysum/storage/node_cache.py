"""Local copies of remote folders, made once per node."""

import hashlib
import os
import shutil
from pathlib import Path

from filelock import FileLock

from raysum.storage.location import Location


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "raysum"


def local_folder(folder: Location) -> Path:
    """`folder` itself if it is local, else this node's copy of it as it is now."""
    if folder.is_local:
        return Path(folder.path)
    files = folder.files()
    listing = [(file.path, (info := file.info()).size, info.mtime_ns) for file in files]
    copy = cache_folder() / hashlib.sha256(repr((folder.root, listing)).encode()).hexdigest()[:32]
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):
        if not copy.exists():
            partial = copy.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            for file in files:
                file.copy_to(Location.of(partial) / file.path[len(folder.path) + 1 :])
            partial.rename(copy)
    return copy
