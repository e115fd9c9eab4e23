import json
import socket
from pathlib import Path

import pytest
from mlflow import MlflowClient

from raysum.storage.location import Location
from raysum.tracking.record import Record

pytestmark = pytest.mark.slow


def test_a_broken_artifact_store_holds_back_only_files_and_only_until_it_works(tmp_path, monkeypatch):
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    (tmp_path / "mlflow-artifacts").write_text("a file where the folder should be")
    record = Record(Location.of(tmp_path / "run"), "experiment", "name")
    with record.running():
        record.describe({"corpus": "s3://key:secret@bucket/corpus"}, {})
        record.table("samples.json", [{"summary": "Text."}])
        record.metrics(1, {"loss": 0.5})
    client = MlflowClient(uri)
    run = client.get_run(record.run_id)
    assert (run.info.status, run.data.metrics) == ("FINISHED", {"loss": 0.5})
    assert run.data.params == {"corpus": "s3://bucket/corpus"}

    (tmp_path / "mlflow-artifacts").unlink()
    Record(Location.of(tmp_path / "run"), "experiment", "name").close()
    assert [file.path for file in client.list_artifacts(record.run_id)] == ["samples.json"]
    assert json.loads((tmp_path / "run/tracking.json").read_text())["pending"] == []


def test_steps_that_are_taken_again_are_recorded_once(tmp_path, monkeypatch):
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)

    def attempt(steps, loss):
        record = Record(Location.of(tmp_path / "run"), "experiment", "name")
        for step in steps:
            record.metrics(step, {"loss": loss})
            record.metrics(step, {"val/score": loss})
            record.table("samples.json", [{"step": step}])
        record.close()
        return record.run_id

    run_id = attempt([1, 2], 0.5)
    with monkeypatch.context() as outage:
        (tmp_path / "file").touch()
        outage.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/file/mlflow.db")
        attempt([2, 3], 0.4)
    attempt([2, 3, 4, 4, 5], 0.3)
    client = MlflowClient(uri)
    for key in ("loss", "val/score"):
        history = sorted((metric.step, metric.value) for metric in client.get_metric_history(run_id, key))
        assert history == [(1, 0.5), (2, 0.5), (3, 0.4), (4, 0.3), (5, 0.3)]
    samples = json.loads(Path(client.download_artifacts(run_id, "samples.json", str(tmp_path))).read_text())
    assert samples["data"] == [[1], [2], [3], [4], [5]]


def test_a_server_that_is_down_is_still_named_without_its_password(tmp_path, monkeypatch, capsys):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://user:secret@{address}")
        record = Record(Location.of(tmp_path), "papers", "first")
        with record.running():
            record.announce()
    messages = capsys.readouterr().err
    assert f"MLflow: http://{address} (run first of the experiment papers, once the server answers)\n" in messages
    assert "secret" not in messages
