"""The real `raysum` command, and what it starts."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

COMMAND = [sys.executable, "-m", "raysum"]


def raysum_command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def wait_for(condition, process=None, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.02)
    return result


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return found


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


@contextmanager
def started(*arguments, command=COMMAND, cwd=None, **variables):
    """In a process group of its own, like a command in a terminal. Ends whatever the test leaves running."""
    process = subprocess.Popen(
        [*command, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
        process_group=0,
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in [*descendants(process), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.communicate()
