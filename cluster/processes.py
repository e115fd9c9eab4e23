"""Background processes that a later command can stop, without touching any other process."""

import json
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_GRACE_SECONDS = 15


class Processes:
    """Each has a name, and in `folder` a record and a log by that name."""

    def __init__(self, folder: Path) -> None:
        self._records = folder / "processes"
        self._logs = folder / "logs"

    def log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def names(self) -> list[str]:
        """Of all that were started and not stopped, alive or not."""
        return sorted(file.stem for file in self._records.glob("*.json"))

    def start(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        for folder in (self._records, self._logs):
            folder.mkdir(exist_ok=True)
        with self.log(name).open("wb") as log:
            child = subprocess.Popen(
                command,
                env=environment,
                cwd=self._logs,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        record = {"pid": child.pid, "started": _started(psutil.Process(child.pid)), "arguments": command[1:]}
        (self._records / f"{name}.json").write_text(json.dumps(record))

    def find(self, name: str) -> psutil.Process | None:
        """None if it has ended, even if another process has its id now."""
        with suppress(FileNotFoundError, psutil.Error):
            record = json.loads((self._records / f"{name}.json").read_text())
            process = psutil.Process(record["pid"])
            # The list is empty for an instant while a program is loaded.
            is_same = abs(_started(process) - record["started"]) < 1 and process.cmdline()[1:] in (
                record["arguments"],
                [],
            )
            if is_same and _is_alive(process):
                return process
        return None

    def stop(self, names: Sequence[str]) -> None:
        """Stop these and all their descendants, some of which have left the process group."""
        living = _with_descendants(filter(None, map(self.find, names)))
        for process in living:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        while living := _with_descendants(living):
            if time.monotonic() > deadline:
                for process in living:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            time.sleep(0.3)
        for name in names:
            (self._records / f"{name}.json").unlink(missing_ok=True)


def _started(process: psutil.Process) -> float:
    """Counted from boot, so that setting the clock doesn't change it."""
    return process.create_time() - psutil.boot_time()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _with_descendants(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in processes:
        if process not in found:
            with suppress(psutil.NoSuchProcess):
                found.update([process, *process.children(recursive=True)])
    return set(filter(_is_alive, found))
