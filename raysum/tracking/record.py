"""One MLflow run, written from the driver in the background. Training never waits for MLflow or fails with it."""

import os
import shlex
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from raysum.environment import library_settings
from raysum.errors import RaysumError, first_line, redact
from raysum.logs import gather_libraries, log
from raysum.progress import say
from raysum.storage.location import Location
from raysum.tracking.artifacts import log_model, log_plot
from raysum.tracking.store import connect, experiment_id, is_server, sqlite_file, tracking_uri
from raysum.training.events import Stopped
from raysum.training.run_folder import TRACKING_FILE

_SECONDS_BETWEEN_SENDS = 2.0
_SECONDS_FOR_THE_LINK = 10.0
# MLflow takes up to 1,000 metrics a call, and one entry holds a dozen or so.
_ENTRIES_AT_ONCE = 50

Entry = dict[str, Any]


class Record:
    def __init__(self, folder: Location, experiment: str, name: str, parent: Location | None = None) -> None:
        """`parent` is the folder of the sweep that this run is a trial of."""
        self._parent = parent
        self._file = folder / TRACKING_FILE
        self._experiment = experiment
        self._name = name
        self._uri = tracking_uri()
        self._client: Any = None
        self._is_failing = False
        self._state: dict[str, Any] = {"runs": {}, "pending": []}
        with suppress(FileNotFoundError, RaysumError):
            self._state |= self._file.read_json()
        self._has_stored_entries = bool(self._state["pending"])
        # One thread appends and one removes from the front, which is safe without a lock.
        self._pending: list[Entry] = self._state["pending"]
        self._refused_files: list[Entry] = []
        self._last_steps: dict[str, int] = {}
        self._is_repeating = False
        self._link = ""
        self._has_tried = threading.Event()
        self._closing = threading.Event()
        self._sender = threading.Thread(target=self._keep_sending, daemon=True)
        self._sender.start()

    @property
    def run_id(self) -> str | None:
        return self._state["runs"].get(redact(self._uri))

    def announce(self) -> None:
        """Say where the run can be followed. Call this inside `running`, which is what makes the run exist."""
        if is_server(self._uri):
            self._has_tried.wait(_SECONDS_FOR_THE_LINK)
            unknown = f"{self._uri} (run {self._name} of the experiment {self._experiment}, once the server answers)"
            say(f"MLflow: {self._link or unknown}")
            return
        # A job's environment is not that of the shell in which the command will be typed.
        setting = f"MLFLOW_TRACKING_URI={shlex.quote(self._uri)} " if os.environ.get("MLFLOW_TRACKING_URI") else ""
        say(f"MLflow: {sqlite_file(self._uri) or self._uri}. To follow the run: {setting}raysum ui")

    def describe(self, params: Mapping[str, Any], tags: Mapping[str, Any]) -> None:
        """MLflow never lets a param change, so on resuming the first value stands."""
        as_text = [{key: redact(str(value)) for key, value in values.items()} for values in (params, tags)]
        self._pending.append({"kind": "describe", "params": as_text[0], "tags": as_text[1]})

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        """A run that goes back to a checkpoint takes some steps again. The values that were recorded first stand."""
        self._pending.append({"kind": "metrics", "step": step, "time": _now(), "values": dict(values)})

    def table(self, file: str, rows: Sequence[Mapping[str, Any]], replace: bool = False) -> None:
        self._pending.append({"kind": "table", "file": file, "rows": list(rows), "replace": replace})

    def plot(self, key: str, points: Sequence[Mapping[str, Any]], log: bool) -> None:
        self._pending.append({"kind": "plot", "key": key, "points": list(points), "log": log})

    def model(self, bundle: Location) -> None:
        self._pending.append({"kind": "model", "uri": bundle.uri})

    def _status(self, outcome: str) -> None:
        # MLflow has no status for a pruned run, so a tag tells it from an interrupted one.
        status = {"running": "RUNNING", "finished": "FINISHED", "failed": "FAILED"}.get(outcome.split(":")[0], "KILLED")
        self.describe({}, {"raysum.outcome": outcome})
        if outcome == "pruned":
            self.describe({}, {"mlflow.runName": f"{self._name} (pruned)"})
        self._pending.append({"kind": "status", "status": status, "time": _now()})

    @contextmanager
    def running(self) -> Iterator[None]:
        """Ends the run with its true status, however the block is left."""
        self._status("running")
        outcome = "interrupted"
        try:
            yield
            outcome = "finished"
        except Stopped as stop:
            outcome = stop.reason
            raise
        except Exception as error:
            outcome = f"failed: {first_line(error)}"
            raise
        finally:
            self.end(outcome)

    def end(self, outcome: str) -> None:
        self._status(outcome)
        self.close()

    def close(self) -> None:
        self._closing.set()
        self._sender.join()
        if self._pending or self._refused_files:
            say(f"What MLflow missed is kept in {self._file}. The same command delivers it once MLflow is back.")

    def _keep_sending(self) -> None:
        while True:
            is_last = self._closing.is_set()
            try:
                with library_settings():
                    self._send_pending()
                self._is_failing = False
            except Exception as error:  # Whatever is wrong with tracking, training goes on.
                if not self._is_failing:
                    log.exception("MLflow can't be written to.")
                    say(f"MLflow at {self._uri} can't be written to; records are kept. ({first_line(error)[:200]})")
                self._is_failing = True
                self._has_tried.set()
            if self._is_failing or self._refused_files or self._has_stored_entries:
                self._store()
            if is_last:
                return
            self._closing.wait(_SECONDS_BETWEEN_SENDS)

    def _store(self) -> None:
        pending = self._refused_files + self._pending
        with suppress(OSError):
            self._file.write_json({"version": 1, "runs": self._state["runs"], "pending": pending})
            self._has_stored_entries = bool(pending)

    def _connect(self) -> None:
        from mlflow.exceptions import MlflowException

        client = connect(self._uri)
        gather_libraries()
        try:
            exists = bool(self.run_id) and client.get_run(self.run_id).info.lifecycle_stage == "active"
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            exists = False
        if not exists:
            run = client.create_run(experiment_id(client, self._experiment), tags=self._lineage(), run_name=self._name)
            self._state["runs"][redact(self._uri)] = run.info.run_id
            self._store()
        run = client.get_run(self.run_id)
        self._link = f"{self._uri.rstrip('/')}/#/experiments/{run.info.experiment_id}/runs/{self.run_id}"
        self._has_tried.set()
        histories = {key: client.get_metric_history(self.run_id, key) for key in run.data.metrics}
        self._last_steps = {key: max(metric.step for metric in history) for key, history in histories.items()}
        self._client = client

    def _lineage(self) -> dict[str, str]:
        if self._parent is None:
            return {}
        # If the sweep's own run doesn't exist yet, this fails, and is tried again like any other send.
        return {"mlflow.parentRunId": (self._parent / TRACKING_FILE).read_json()["runs"][redact(self._uri)]}

    def _send_pending(self) -> None:
        if self._pending and self._client is None:
            self._connect()
        while self._pending:
            first, *others = self._pending[:_ENTRIES_AT_ONCE]
            entries = [first]
            while first["kind"] == "metrics" and others and others[0]["kind"] == "metrics":
                entries.append(others.pop(0))
            is_file = first["kind"] in ("table", "plot", "model")
            try:
                with library_settings(s3=is_file):
                    self._send_unless_repeated(entries)
            except Exception as error:
                if not is_file:
                    raise
                log.exception("MLflow can't store a file.")
                # If this call works, only the store of files is at fault, so the metrics needn't wait for it.
                self._client.get_run(self.run_id)
                if not self._refused_files:
                    say(f"MLflow can't store this run's files; they are kept. ({first_line(error)[:200]})")
                self._refused_files.append(first)
            del self._pending[: len(entries)]

    def _send_unless_repeated(self, entries: list[Entry]) -> None:
        """Either one entry, or several of metrics. Those that an outage held back come first, so they count too."""
        from mlflow.entities import Metric

        first = entries[0]
        if first["kind"] == "metrics":
            # This is a copy, because a batch that MLflow refuses must still count as new when it is sent again.
            last_steps, metrics = dict(self._last_steps), []
            for entry in entries:
                new = {key: value for key, value in entry["values"].items() if entry["step"] > last_steps.get(key, -1)}
                metrics += [Metric(key, value, entry["time"], entry["step"]) for key, value in new.items()]
                last_steps |= dict.fromkeys(new, entry["step"])
            self._client.log_batch(self.run_id, metrics=metrics)
            self._last_steps, self._is_repeating = last_steps, not new
        # A validation's samples follow its metrics, so they are repeated when those are.
        elif not (self._is_repeating and first["kind"] == "table" and not first["replace"]):
            _send(self._client, str(self.run_id), first)


def _now() -> int:
    return int(1000 * time.time())


def _send(client: Any, run_id: str, entry: Entry) -> None:
    from mlflow.entities import Param, RunTag

    match entry["kind"]:
        case "describe":
            known = client.get_run(run_id).data.params
            params = [Param(key, value) for key, value in entry["params"].items() if key not in known]
            client.log_batch(run_id, params=params, tags=[RunTag(*item) for item in entry["tags"].items()])
        case "table":
            columns = {name: [row[name] for row in entry["rows"]] for name in entry["rows"][0]}
            if entry["replace"]:  # MLflow's log_table appends to a table that is already there.
                client.log_dict(run_id, {"columns": list(columns), "data": []}, entry["file"])
            client.log_table(run_id, columns, entry["file"])
        case "plot":
            log_plot(client, run_id, entry["key"], entry["points"], entry["log"])
        case "model":
            log_model(client, run_id, Location.of(entry["uri"]))
        case "status" if entry["status"] == "RUNNING":
            client.update_run(run_id, status="RUNNING")
        case "status":
            client.set_terminated(run_id, entry["status"], entry["time"])
