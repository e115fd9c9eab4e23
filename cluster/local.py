"""A Ray cluster on this machine's loopback: a head, two worker nodes and an MLflow server."""

import argparse
import itertools
import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from filelock import FileLock
from node import LOOPBACK
from processes import Processes

from raysum.environment import apply_environment

HERE = Path(__file__).resolve().parent
_START_SECONDS = 600
# Ray would give each node 30% of the machine's memory.
_OBJECT_STORE_BYTES = 1 << 30


class LocalCluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes = Processes(folder)
        self._settings_file = folder / "cluster.json"

    def start(self, workers: int, cpus: int, ports: dict[str, int]) -> None:
        if any(map(self.processes.find, self.processes.names())):
            sys.exit(f"A cluster is already running from {self.folder}; stop it first.")
        self.stop()  # Clears what a reboot left.
        ports = _free_ports(ports)
        # A socket's path is limited to about 100 characters, which rules out the cluster's folder.
        temp = tempfile.mkdtemp(prefix="raysum-", dir="/tmp")
        self._settings_file.write_text(json.dumps({"ports": ports, "cpus": cpus, "temp": temp}))
        # Keeps the token out of git, and so out of a job's upload.
        (self.folder / ".gitignore").write_text("*\n")
        (self.folder / "token").touch(0o600)
        (self.folder / "token").write_text(secrets.token_hex(32))
        try:
            self._start_mlflow()
            self._wait_for_nodes([self._start_node("head", "head", cpus=0)])
            self.add_workers(workers)
            self._wait_for("mlflow", lambda: _answers(f"{self.variables()['MLFLOW_TRACKING_URI']}/health"))
        except BaseException:
            self.stop()
            raise
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in self.variables().items())
        # A token in the environment would take precedence over the file.
        (self.folder / "env.sh").write_text(f"unset RAY_AUTH_TOKEN\n{exports}")

    def add_workers(self, count: int) -> None:
        if not self.processes.find("head"):
            sys.exit(f"No cluster is running from {self.folder}.")
        taken = self.processes.names()
        free = (name for number in itertools.count(1) if (name := f"worker-{number}") not in taken)
        cpus = self._settings()["cpus"]
        self._wait_for_nodes([self._start_node(name, "worker", cpus) for name in itertools.islice(free, count)])

    def stop(self) -> None:
        # MLflow goes last, so that running jobs can still record how they ended.
        self.processes.stop([name for name in self.processes.names() if name != "mlflow"])
        self.processes.stop(["mlflow"])
        if not self._settings_file.exists():
            return
        temp = Path(self._settings()["temp"])
        for logs in temp.glob("*/session_latest/logs"):
            kept = self.folder / "logs" / logs.parents[1].name
            shutil.rmtree(kept, ignore_errors=True)
            shutil.move(logs, kept)
        shutil.rmtree(temp, ignore_errors=True)
        for name in ("token", "env.sh", self._settings_file.name):
            (self.folder / name).unlink(missing_ok=True)

    def variables(self) -> dict[str, str]:
        """What a shell needs in order to use the cluster."""
        ports = self._settings()["ports"]
        return {
            "RAY_ADDRESS": f"{LOOPBACK}:{ports['ray']}",
            "RAY_API_SERVER_ADDRESS": f"http://{LOOPBACK}:{ports['dashboard']}",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN_PATH": str(self.folder / "token"),
            # Otherwise Ray replaces 127.0.0.1 with the machine's outward address.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "MLFLOW_TRACKING_URI": f"http://{LOOPBACK}:{ports['mlflow']}",
        }

    def _settings(self) -> dict:
        return json.loads(self._settings_file.read_text())

    def _start_mlflow(self) -> None:
        command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--host={LOOPBACK}"]
        command += [
            f"--port={self._settings()['ports']['mlflow']}",
            f"--backend-store-uri=sqlite:///{self.folder / 'mlflow.db'}",
            f"--artifacts-destination={self.folder / 'mlflow-artifacts'}",
        ]
        self.processes.start("mlflow", command, {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})

    def _start_node(self, name: str, role: str, cpus: int) -> str:
        settings, environment = self._settings(), os.environ | self.variables()
        environment.pop("RAY_AUTH_TOKEN", None)
        command = [sys.executable, str(HERE / "node.py"), role, f"--cpus={cpus}", "--gpus=0"]
        command += [
            f"--address={environment['RAY_ADDRESS']}",
            f"--dashboard-port={settings['ports']['dashboard']}",
            f"--object-store-bytes={_OBJECT_STORE_BYTES}",
            f"--temp-dir={settings['temp']}/{name}",
            f"--ready-file={self._ready_file(name)}",
        ]
        self.processes.start(name, command, environment)
        return name

    def _ready_file(self, name: str) -> Path:
        return Path(self._settings()["temp"]) / f"{name}.ready"

    def _wait_for_nodes(self, names: list[str]) -> None:
        for name in names:
            self._wait_for(name, self._ready_file(name).exists)

    def _wait_for(self, name: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if not self.processes.find(name) or time.monotonic() > deadline:
                log = self.processes.log(name)
                last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
                sys.exit(f"{name} didn't start: {last_line} (see {log})")
            time.sleep(0.3)


def _answers(url: str) -> bool:
    try:
        build_opener(ProxyHandler({})).open(url, timeout=5).close()
    except OSError:
        return False
    return True


def _free_ports(wanted: dict[str, int]) -> dict[str, int]:
    """Replaces each 0 with a free port, and refuses one that is taken."""
    probes: dict[str, socket.socket] = {}
    try:
        for name, port in wanted.items():
            try:
                probes[name] = socket.create_server((LOOPBACK, port))
            except (OSError, OverflowError):
                sys.exit(f"Port {port} is not free; choose another with --{name}-port, or 0 for any.")
        return {name: probe.getsockname()[1] for name, probe in probes.items()}
    finally:
        for probe in probes.values():
            probe.close()


def _positive(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number of 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--folder",
        type=Path,
        default=HERE.parent / "runs" / "local-cluster",
        help="for MLflow's records, the logs and the token (default: runs/local-cluster)",
    )
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser("start", parents=[common], help="start it in the background")
    start.add_argument("--workers", type=_positive, default=2, help="worker nodes (default: 2)")
    start.add_argument("--cpus", type=_positive, help="for each worker node (default: an equal share)")
    for name, port in (("ray", 6379), ("dashboard", 8265), ("mlflow", 5000)):
        start.add_argument(f"--{name}-port", type=int, default=port, help=f"0 for any free one (default: {port})")
    commands.add_parser("add-worker", parents=[common], help="start one more worker node")
    commands.add_parser("stop", parents=[common], help="stop its processes, and no others")
    return parser.parse_args()


def start(cluster: LocalCluster, arguments: argparse.Namespace) -> None:
    folder = cluster.folder
    if folder.exists() and not (folder / "processes").is_dir() and (folder.is_file() or any(folder.iterdir())):
        sys.exit(f"{folder} holds other files; give the cluster a folder of its own.")
    (folder / "processes").mkdir(parents=True, exist_ok=True)
    cpus = arguments.cpus or max((os.cpu_count() or 1) // arguments.workers, 1)
    ports = {name: getattr(arguments, f"{name}_port") for name in ("ray", "dashboard", "mlflow")}
    print("Starting Ray and MLflow...", file=sys.stderr)
    with FileLock(folder / ".lock"):
        cluster.start(arguments.workers, cpus, ports)
    variables = cluster.variables()
    print(f"Ray's dashboard: {variables['RAY_API_SERVER_ADDRESS']} (its token is in {folder / 'token'})")
    print(f"MLflow: {variables['MLFLOW_TRACKING_URI']}")
    print(f"To use them: source {shlex.quote(str(folder / 'env.sh'))}")


def main() -> None:
    arguments = parse_arguments()
    apply_environment()
    # So that a start that is cut short stops what it has started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cluster = LocalCluster(arguments.folder.expanduser().resolve())
    if arguments.command == "start":
        start(cluster, arguments)
    elif arguments.command == "add-worker":
        cluster.add_workers(1)
    else:
        running = [name for name in cluster.processes.names() if cluster.processes.find(name)]
        cluster.stop()
        print(f"Stopped {', '.join(running)}." if running else f"No cluster is running from {cluster.folder}.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
