"""What a process and all that it starts have used. Ray's workers come and go, so they are watched as they run."""

import threading
import time
from contextlib import suppress
from typing import Self

import psutil


class Watch:
    def __init__(self, process: psutil.Process, every: float = 0.2) -> None:
        self._root, self._every = process, every
        self._seconds: dict[psutil.Process, float] = {}
        self._own_seconds = 0.0
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._watch)
        self.driver_bytes = 0
        self.worker_bytes = 0
        """The peak of the largest of Ray's workers. Like the driver's, without pages of files or of shared memory."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def core_seconds(self) -> float:
        """So far, without what watching has cost this process."""
        self._look()
        return sum(self._seconds.values()) - (self._own_seconds if self._root == psutil.Process() else 0)

    def _watch(self) -> None:
        while not self._stop.wait(self._every):
            self._look()

    def _look(self) -> None:
        with self._lock, suppress(psutil.NoSuchProcess):
            start = time.thread_time()
            for process in (self._root, *self._root.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    self._note(process)
            self._own_seconds += time.thread_time() - start

    def _note(self, process: psutil.Process) -> None:
        times, memory = process.cpu_times(), process.memory_info()
        self._seconds[process] = times.user + times.system
        own = memory.rss - memory.shared
        if process == self._root:
            self.driver_bytes = max(self.driver_bytes, own)
        elif process.name().startswith("ray::"):
            self.worker_bytes = max(self.worker_bytes, own)
