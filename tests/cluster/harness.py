"""The local cluster and its jobs, driven through the commands that a user types."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

ROOT = Path(__file__).parents[2]
PATIENCE = 600


def run(*command, env=None, cwd=ROOT):
    """With this environment's tools on the path, whether or not it is active."""
    env = dict(os.environ if env is None else env)
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return subprocess.run(
        list(map(str, command)),
        env=env,
        cwd=cwd,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=PATIENCE,
    )


def succeeded(result):
    assert result.returncode == 0, result.stdout
    return result.stdout


def local(command, folder, *options, env=None):
    return run("python", "cluster/local.py", command, "--folder", folder, *options, env=env)


def wait_until(look, pause=0.5):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Cluster:
    def __init__(self, folder, node_environment):
        self.folder = folder
        self._node_environment = node_environment
        self.seen = set()
        """Every process of the cluster that `processes` has come across."""

    def command(self, name, *options):
        return local(name, self.folder, *options, env=self._node_environment)

    def start(self):
        succeeded(self.command("start", "--cpus=1", "--ray-port=0", "--dashboard-port=0", "--mlflow-port=0"))
        lines = map(shlex.split, (self.folder / "env.sh").read_text().splitlines())
        self.variables = dict(words[1].split("=", 1) for words in lines if words[0] == "export")
        self.token = (self.folder / "token").read_text()
        self.temp = Path(json.loads((self.folder / "cluster.json").read_text())["temp"])

    @property
    def shell(self):
        """The environment of a user who has sourced env.sh, and has no storage credentials."""
        return {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "RAY_AUTH_"))} | self.variables

    def submit(self, *arguments):
        return run("jobs/submit.sh", *arguments, env=self.shell)

    def get(self, path, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return requests.get(self.variables["RAY_API_SERVER_ADDRESS"] + path, headers=headers, timeout=PATIENCE)

    def job(self, name):
        return self.get(f"/api/jobs/{name}", self.token).json()

    def job_log(self, name):
        return self.get(f"/api/jobs/{name}/logs", self.token).json()["logs"]

    def node_id(self, name):
        return (self.temp / f"{name}.ready").read_text()

    def nodes_of_ranks(self):
        actors = self.get("/api/v0/actors", self.token).json()["data"]["result"]["result"]
        return sorted(a["node_id"] for a in actors if (a["class_name"], a["state"]) == ("RayTrainWorker", "ALIVE"))

    def processes(self, name="*"):
        found = []
        for record in (self.folder / "processes").glob(f"{name}.json"):
            with suppress(psutil.NoSuchProcess):
                recorded = json.loads(record.read_text())
                process = psutil.Process(recorded["pid"])
                if process.cmdline()[1:] == recorded["arguments"]:
                    found += [process, *process.children(recursive=True)]
        self.seen.update(found)
        return found

    def kill_node(self, name):
        """As a power cut would: no process gets to say goodbye."""
        processes = self.processes(name)
        assert processes
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    end(process)
