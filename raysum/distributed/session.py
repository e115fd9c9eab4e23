"""Joining the cluster at RAY_ADDRESS, or starting a private Ray for one command."""

import json
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from raysum.distributed.ray_private import mute_raylets
from raysum.environment import NO_INSTANCE_ROLE, keeping_handlers, library_settings, our_settings, unless_set, variables
from raysum.errors import RaysumError, UsageError, first_line
from raysum.interrupts import keeping_sigterm, shielded_children
from raysum.logs import gather_libraries

# Ray keeps the first token that it reads, even after a shutdown, so all sessions of a process must have the same.
_TOKEN = secrets.token_hex(32)


@contextmanager
def ray_session(outlasts_sigterm: bool = False) -> Iterator[None]:
    """Inside another session, or a program that has started Ray itself, this uses that Ray.

    A Ray that outlasts SIGTERM takes some seconds longer to shut down, so only training asks for one.
    """
    address = os.environ.get("RAY_ADDRESS") or "local"
    # Ray reads this setting when it is imported. It makes a Ray that we start ourselves listen on loopback only.
    loopback = unless_set({"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"} if address == "local" else {})
    with library_settings(), keeping_handlers(), ExitStack() as stack:
        with variables(loopback):
            import ray
            import ray.data

        gather_libraries()
        if not ray.is_initialized():
            stack.enter_context(variables(loopback))
            if address == "local":
                with shielded_children() if outlasts_sigterm else nullcontext():
                    _start(stack)
            else:
                _join(address)
            stack.callback(ray.shutdown)
        yield


def _init(address: str, for_workers: Mapping[str, str], hook: str | None = None, **options: object) -> None:
    import ray

    # Ray refuses a variable that both a submitted job and its driver set.
    job = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}"))
    taken = (job.get("runtime_env") or {}).get("env_vars", {})
    for_workers = {name: value for name, value in for_workers.items() if name not in taken}
    runtime_env = {"env_vars": for_workers, **({"worker_process_setup_hook": hook} if hook else {})}
    # Ray's C++ side would announce its log level on standard error.
    with _muted_stderr(), keeping_sigterm():
        ray.init(address, logging_level="critical", log_to_driver=False, runtime_env=runtime_env, **options)
    gather_libraries()
    mute_raylets()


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
    from ray.exceptions import RayError

    if "://" in address:
        raise UsageError(f"RAY_ADDRESS is {address}: give the head's host:port or `auto`, or use `ray job submit`")
    try:
        if address != "auto":
            # If nothing listens there, Ray would keep trying for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        # Each node decides whether it may use its instance's role, so we don't send that. The hook sets the default.
        _init(address, our_settings(s3=False), hook="raysum.environment.apply_environment")
    except (OSError, ValueError, RayError) as error:
        raise RaysumError(f"can't join the Ray cluster at RAY_ADDRESS={address}: {first_line(error)}") from None


def _start(session: ExitStack) -> None:
    # Unless it finds this file in its home, Ray's head asks the clouds' metadata addresses where it is running.
    home = Path(session.enter_context(tempfile.TemporaryDirectory(prefix="raysum-ray-")))
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    for_workers = our_settings() | {"HOME": str(Path.home()), "GLOO_SOCKET_IFNAME": loopback}
    if not os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}:
        # The workers' home isn't the head's, so they couldn't find a token file there.
        session.enter_context(variables({"RAY_AUTH_TOKEN": _TOKEN}))
    for_ray = {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase(), "RAY_worker_niceness": "0"}
    # By default Ray ends a spare worker after one idle second, and the next one takes longer than that to import.
    for_ray |= unless_set({"RAY_idle_worker_killing_time_threshold_ms": "30000"} | NO_INSTANCE_ROLE)
    with variables(for_ray):
        _init("local", for_workers, include_dashboard=False)
