"""MLflow's dashboard on this project's runs."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import webbrowser
from collections import deque
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from raysum.environment import our_settings
from raysum.errors import RaysumError, UsageError
from raysum.progress import say
from raysum.tracking.store import artifact_root, is_server, sqlite_file, tracking_uri

_HOST = "127.0.0.1"


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def serve_dashboard(port: int, browser: bool) -> None:
    """Serves on loopback until interrupted. A tracking server has a dashboard of its own, which is just opened."""
    uri = tracking_uri()
    if is_server(uri):
        _announce(uri, browser)
        return
    if (file := sqlite_file(uri)) and not file.exists():
        raise RaysumError(f"{file} doesn't exist: train in this folder first, or set MLFLOW_TRACKING_URI")
    if not 0 < port < 65536 or _is_listening(port):
        raise UsageError(f"port {port} is not free; choose another with --port")

    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port), "--workers", "1"]
    if root := artifact_root(uri):
        command += ["--artifacts-destination", str(root)]
    # The URI goes in the environment, since it may hold a password and other users can read a command line.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    say("Starting MLflow...")
    server = subprocess.Popen(
        command,
        env=os.environ | our_settings() | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    )
    last_lines: deque[str] = deque(maxlen=1)
    reader = threading.Thread(target=last_lines.extend, args=(server.stdout,), daemon=True)
    reader.start()
    try:
        while server.poll() is None and not _is_listening(port):
            time.sleep(0.3)
        if server.poll() is None:
            _announce(f"http://{_HOST}:{port}{_start_page(port)}", browser)
        server.wait()
        reader.join(timeout=2)
        raise RaysumError(f"MLflow's server stopped: {''.join(last_lines).strip()}")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def _start_page(port: int) -> str:
    """The newest experiment's runs. MLflow's own start page leads to its view of LLM traces, which is empty."""
    query = "/api/2.0/mlflow/experiments/search?max_results=1&order_by=creation_time+DESC"
    with suppress(OSError, HTTPException, ValueError, LookupError), closing(HTTPConnection(_HOST, port, 60)) as server:
        server.request("GET", query)
        newest = json.load(server.getresponse())["experiments"][0]["experiment_id"]
        return f"/#/experiments/{newest}/runs?workflowType=machine_learning"
    return ""


def _announce(url: str, browser: bool) -> None:
    say(f"The dashboard is at {url}")
    # Without a screen, webbrowser would start a text browser in this terminal.
    if browser and (sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}):
        webbrowser.open(url)
