"""A user's own program, in a process that has none of the settings that conftest.py gives the tests."""

import csv
import json
import logging
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
_KEPT = ("PATH", "HOME", "TMPDIR", "LANG", "LD_LIBRARY_PATH", "XDG_CACHE_HOME", "OMP_NUM_THREADS", "HF_HUB_OFFLINE")


def clean_environment(*packages):
    """`packages` are folders to import from."""
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    return kept | {"PYTHONPATH": os.pathsep.join(map(str, [*packages, ROOT]))}


def run_program(program, folder, *packages):
    """Returns what the program printed, which is JSON, and its messages."""
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, cwd=folder, env=clean_environment(*packages), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def _state():
    state = {f"${name}": value for name, value in os.environ.items()}
    for logger in map(logging.getLogger, ("root", "host", "py.warnings")):
        state[f"logger {logger.name}"] = logger.level, list(logger.handlers), logger.propagate, logger.disabled
    if torch := sys.modules.get("torch"):
        state["torch's random state"] = hash(torch.get_rng_state().numpy().tobytes())
        state["torch's settings"] = torch.get_default_dtype(), torch.get_num_threads(), torch.is_grad_enabled()
    return state | {
        "csv.field_size_limit": csv.field_size_limit(),
        "signal handlers": list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))),
        "sys.excepthook": sys.excepthook,
        "working folder": Path.cwd(),
    }


@contextmanager
def watching(changes, step):
    """Note under `changes[step]` what the block leaves changed in this process."""
    before = _state()
    yield
    after = _state()
    changed = (key for key in before | after if before.get(key) != after.get(key))
    changes[step] = {key: f"{before.get(key)} became {after.get(key)}" for key in changed}
