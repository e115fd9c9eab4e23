"""Environment variables that keep our libraries off the network and off the terminal.

Importing raysum sets none of them. They are given to the processes that we start, and are set in the user's own program
only while we are calling the library that reads them.
"""

import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

# These override the user's environment, because raysum contacts nothing that the user didn't name.
PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Otherwise transformers asks a hosted service to convert old-style weights.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    # The watcher polls the cloud's metadata address.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}

DEFAULTS = {
    # Ray's C++ side writes warnings that no user can act on straight to the terminal.
    "RAY_BACKEND_LOG_LEVEL": "fatal",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_DATA_LOG_LEVEL": "CRITICAL",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "1",
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "300",
    "TORCH_CPP_LOG_LEVEL": "ERROR",
    # On newer GPUs torch prefers cuDNN's attention, which plans anew for each shape, and most of our batches are new.
    "TORCH_CUDNN_SDPA_DEPRIORITIZED": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # We retry by ourselves, in the background.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}

# An S3 client would ask the metadata address for credentials. Users set this to false to use an instance's role.
# The host program's own AWS calls read it too, so it is set there only for the moment when we make a client.
NO_INSTANCE_ROLE = {"AWS_EC2_METADATA_DISABLED": "true"}

# By default glibc hands each large tensor's memory back to the kernel, and a CPU's next step is slow to get it again.
KEEP_FREED_MEMORY = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(4 << 30)}
# ZeRO 3 is chosen to save memory, and all that it gathers and frees would leave glibc's heap full of gaps.
RETURN_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 20)}

# Ray and torch set these for themselves, and would leave them to every process that the user's program starts later.
_LEFT_BEHIND = ("RAY_CLIENT_MODE", "PYTHONBREAKPOINT", "TORCHINDUCTOR_CACHE_DIR")

_lock = threading.Lock()
_holders: Counter[str] = Counter()
_originals: dict[str, str | None] = {}


def unless_set(defaults: Mapping[str, str]) -> dict[str, str]:
    return {name: os.environ.get(name, value) for name, value in defaults.items()}


def our_settings(s3: bool = True) -> dict[str, str]:
    return unless_set(DEFAULTS | NO_INSTANCE_ROLE if s3 else DEFAULTS) | PRIVATE


def apply_environment() -> None:
    """For a process that is wholly ours: a command, or a worker that it started."""
    os.environ.update(our_settings())


@contextmanager
def library_settings(s3: bool = False) -> Iterator[None]:
    """For importing or calling Ray, MLflow or Hugging Face's libraries in a process that may be the user's."""
    with variables(our_settings(s3), also_restore=_LEFT_BEHIND):
        yield


@contextmanager
def keeping_handlers() -> Iterator[None]:
    """Ray takes over SIGTERM and uncaught exceptions, and doesn't give them back when it shuts down."""
    handler, hook = signal.getsignal(signal.SIGTERM), sys.excepthook
    try:
        yield
    finally:
        if _is_rays(sys.excepthook):
            sys.excepthook = hook
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and handler is not None and _is_rays(signal.getsignal(signal.SIGTERM)):
            signal.signal(signal.SIGTERM, handler)


def _is_rays(handler: object) -> bool:
    return str(getattr(handler, "__module__", "")).startswith("ray.")


@contextmanager
def variables(values: Mapping[str, str], also_restore: Iterable[str] = ()) -> Iterator[None]:
    """Set these for the block. Blocks in several threads may overlap, so the last to leave puts a variable back."""
    names = {*values, *also_restore}
    with _lock:
        _originals.update({name: os.environ.get(name) for name in names if not _holders[name]})
        _holders.update(names)
        os.environ.update(values)
    try:
        yield
    finally:
        with _lock:
            _holders.subtract(names)
            for name in (name for name in names if not _holders[name]):
                if (original := _originals[name]) is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = original
