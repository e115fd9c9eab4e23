"""Runs one Ray node in the foreground, for the local cluster and for Slurm.

`ray start` can do neither of two things that these need: keep several nodes on loopback, and keep the head from asking
the clouds' metadata addresses where it runs while jobs still get the user's home. So this starts Ray's own node class,
as `ray.cluster_utils` does.
"""

import argparse
import os
import site
import sys
import time
from pathlib import Path
from typing import Any

from raysum.environment import apply_environment

LOOPBACK = "127.0.0.1"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Run one Ray node until it is sent SIGTERM.")
    parser.add_argument("role", choices=["head", "worker"])
    parser.add_argument("--address", required=True, help="the head's IP:PORT")
    # Nodes that shared one would delete each other's copy of a job's files.
    parser.add_argument("--temp-dir", type=Path, required=True, help="this node's own: a short path on local disk")
    parser.add_argument("--ready-file", type=Path, required=True, help="gets the node's id once it is up")
    parser.add_argument("--dashboard-port", type=int, default=8265, help="on the head's loopback")
    parser.add_argument("--cpus", type=int, help="default: all")
    parser.add_argument("--gpus", type=int, help="default: all")
    parser.add_argument("--object-store-bytes", type=int, help="default: Ray's")
    return parser.parse_args()


def stay_on_loopback() -> None:
    # Ray reads this when it is imported.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"


def start_node(arguments: argparse.Namespace) -> Any:
    from ray._private.node import Node
    from ray._private.parameter import RayParams
    from ray._private.services import get_node_ip_address
    from ray._private.utils import write_ray_address

    users_home = str(Path.home())

    class NodeWithUsersHome(Node):
        """Jobs and workers descend from the raylet, and find credentials and models in the user's home."""

        def start_raylet(self, *args: Any, **options: Any) -> None:
            os.environ["HOME"] = users_home
            super().start_raylet(*args, **options)

    is_head = arguments.role == "head"
    ip, _, port = arguments.address.rpartition(":")
    if is_head:
        home = arguments.temp_dir / "home"
        home.mkdir(parents=True, exist_ok=True)
        # With this file in its home, the head asks no metadata address.
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=str(home))
        role = {"node_ip_address": ip, "gcs_server_port": int(port), "include_dashboard": True}
    else:
        role = {"node_ip_address": get_node_ip_address(arguments.address), "gcs_address": arguments.address}
    parameters = RayParams(
        **role,
        num_cpus=arguments.cpus,
        num_gpus=arguments.gpus,
        object_store_memory=arguments.object_store_bytes,
        temp_dir=str(arguments.temp_dir),
        dashboard_host=LOOPBACK,
        dashboard_port=arguments.dashboard_port,
        # Any free ports, since nodes may share a machine.
        dashboard_agent_listen_port=0,
        min_worker_port=0,
        max_worker_port=0,
        # It copies workers' output to drivers, which raysum turns off.
        include_log_monitor=False,
    )
    node = NodeWithUsersHome(parameters, head=is_head, shutdown_at_exit=True, spawn_reaper=True)
    # How a job's driver tells this cluster from other Rays on the machine.
    write_ray_address(arguments.address, str(arguments.temp_dir))
    return node


def main() -> None:
    arguments = parse_arguments()
    apply_environment()
    os.environ["RAY_AUTH_MODE"] = "token"
    os.environ.setdefault("RAY_worker_niceness", "0")
    # The pause before stopping is for Ray Serve's requests.
    os.environ.setdefault("RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S", "0")
    # Jobs run `python`, which must be this one.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if arguments.address.startswith(f"{LOOPBACK}:"):
        stay_on_loopback()
    node = start_node(arguments)
    arguments.ready_file.write_text(node.node_id)
    while not (dead := node.dead_processes()):
        time.sleep(1)
    sys.exit(f"Ray's {dead[0][0]} has exited; see {node.get_logs_dir_path()}")


if __name__ == "__main__":
    main()
