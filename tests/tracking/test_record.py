import json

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
