"""The whole path on real articles, and what it leaves in MLflow."""

import json
import shutil
import signal
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest
from mlflow import MlflowClient

from raysum.corpus.store import Corpus
from tests.support.models import extractor_settings
from tests.support.processes import descendants, living, raysum_command, started, wait_for
from tests.support.ranks import free_port

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def demo(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    model = json.dumps(extractor_settings(encoder))
    result = raysum_command("demo", f"model={model}", "max_steps=4", "tracking.every=2", cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder, result


def test_the_demo_prints_scores_a_summary_and_no_library_noise(demo):
    folder, result = demo
    rows = {
        line.split("|")[1].strip(): line.split("|")[2] for line in reversed(result.stdout.splitlines()) if "|" in line
    }
    rouge1 = {name: float(rows[name].split()[0]) for name in ("lead", "lexrank", "raysum-demo/run/model", "oracle")}
    assert max(rouge1, key=rouge1.get) == "oracle"
    assert "[10.1371/journal." in result.stdout
    assert sum(Corpus.open(folder / "raysum-demo/corpus").counts.values()) == 122
    ours = ("Starting", "Reading", "Writing", "PLOS", "Tokenizing", "Training", "Step", "Scoring", "This", "  raysum")
    ours += ("MLflow:", "Waiting")
    assert [line for line in result.stderr.splitlines() if not line.startswith(ours)] == []


def test_mlflow_has_the_run(demo):
    folder, _ = demo
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    (run,) = client.search_runs([client.get_experiment_by_name("raysum").experiment_id])
    assert run.info.status == "FINISHED"
    assert run.data.params["corpus_fingerprint"] == Corpus.open(folder / "raysum-demo/corpus").fingerprint
    assert (run.data.params["model.alpha"], run.data.params["workers"]) == ("0.5", "2")
    metrics = run.data.metrics
    assert metrics["train/loss"] == pytest.approx((metrics["train/loss_selection"] + metrics["train/loss_section"]) / 2)
    assert min(metrics["val/rouge2"], metrics["speed/tokens_per_second"]) > 0
    assert {file.path for file in client.list_artifacts(run.info.run_id)} == {"model", "samples.json"}


def test_ui_serves_the_runs_and_leaves_no_process(demo):
    port = free_port()
    with started("ui", "--port", port, "--no-browser", cwd=demo[0]) as ui:
        announced = wait_for(lambda: ui.stderr.readline().partition("The dashboard is at ")[2], ui)
        url = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=raysum"
        experiment = json.load(urllib.request.urlopen(url))["experiment"]["experiment_id"]
        assert announced.startswith(f"http://127.0.0.1:{port}/#/experiments/{experiment}/runs?")
        servers = descendants(ui)
        ui.send_signal(signal.SIGTERM)
        ui.wait()
        wait_for(lambda: not living(servers), seconds=60)


def test_the_wheel_has_every_file_of_the_package(tmp_path):
    shutil.copytree(ROOT / "raysum", tmp_path / "raysum", ignore=shutil.ignore_patterns("__pycache__"))
    expected = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    assert expected <= set(zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist())
