"""Joining the cluster at RAY_ADDRESS, or starting a private Ray for one command."""

import json
import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import ray

from raysum.environment import worker_environment
from raysum.errors import RaysumError, UsageError, first_line

_IDLE_WORKER_MS = "RAY_idle_worker_killing_time_threshold_ms"
# One for the process: Ray keeps the first token that it reads, even after a shutdown.
_TOKEN = secrets.token_hex(32)


@contextmanager
def ray_session() -> Iterator[None]:
    """Inside another session, or a program that has started Ray itself, this does nothing."""
    if ray.is_initialized():
        yield
        return
    with ExitStack() as stack:
        address = os.environ.get("RAY_ADDRESS")
        if address and address != "local":
            _join(address)
        else:
            _start(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="raysum-ray-"))))
        stack.callback(ray.shutdown)
        yield


def _init(address: str, variables: Mapping[str, str], hook: str | None = None, **options: object) -> None:
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        # Ray refuses a variable that both the job and its driver set.
        job = json.loads(os.environ["RAY_JOB_CONFIG_JSON_ENV_VAR"])
        taken = (job.get("runtime_env") or {}).get("env_vars", {})
        variables = {name: value for name, value in variables.items() if name not in taken}
    runtime_env = {"env_vars": variables, **({"worker_process_setup_hook": hook} if hook else {})}
    # Ray's C++ side writes warnings that no user can act on straight to the terminal.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    with _muted_stderr():  # Where it announces that level.
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, runtime_env=runtime_env, **options)
    # Whatever log_to_driver says, the raylets' remarks go to standard output, among our results.
    ray._private.worker._worker_logs_enabled = False


@contextmanager
def _muted_stderr() -> Iterator[None]:
    usual = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)


def _join(address: str) -> None:
    if "://" in address:
        raise UsageError(f"RAY_ADDRESS is {address}: give the head's host:port or `auto`, or use `ray job submit`")
    try:
        if address != "auto":
            # Ray would keep trying for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        variables = worker_environment()
        # Whether a node may use its instance's role is its own setting. The hook fills in the default there.
        variables.pop("AWS_EC2_METADATA_DISABLED", None)
        _init(address, variables, hook="raysum.environment.apply_environment")
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        raise RaysumError(f"can't join the Ray cluster at RAY_ADDRESS={address}: {first_line(error)}") from None


def _start(home: Path) -> None:
    # Unless it finds this file in its home, Ray's head asks the clouds' metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    for_workers = {
        **worker_environment(),
        "HOME": str(Path.home()),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    if not os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}:
        # The workers' home isn't the head's, so they couldn't find a token file there.
        os.environ["RAY_AUTH_TOKEN"] = _TOKEN
    for_ray = {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase(), "RAY_worker_niceness": "0"}
    # By default Ray ends a spare worker after one idle second, and the next one takes longer than that to import.
    for_ray[_IDLE_WORKER_MS] = os.environ.get(_IDLE_WORKER_MS, "30000")
    with _variables(for_ray):
        _init("local", for_workers, include_dashboard=False)


@contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
