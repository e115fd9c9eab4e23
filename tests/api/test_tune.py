"""One real sweep: interrupted, resumed, with a trial that fails and one that is pruned."""

import json
import os
import re
import signal

import mlflow
import pytest
import yaml
from ray import tune

from raysum import Summarizer
from raysum.api.configs import load_training_config
from tests.support.models import extractor_config
from tests.support.papers import make_paper, to_jats
from tests.support.processes import descendants, living, raysum_command, started, wait_for

pytestmark = pytest.mark.slow

# At alpha = 0 the selection head learns nothing, and 7 is no valid alpha.
ALPHAS = [1.0, 7, 0.0]
SETTINGS = {
    "max_steps": 400,
    "validation": {"every": 100, "sentences": 4},
    "optimizer": {"lr": 0.005, "pretrained_lr": 0.01},
    "sweep": {"space": {"model.alpha": ALPHAS}, "asha": {"grace": 0.25}},
}


def trial(output, number):
    file = output / f"trials/{number:03d}/trial.json"
    return json.loads(file.read_text()) if file.exists() else {}


@pytest.fixture(scope="module")
def sweep(corpus, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    output = folder / "alpha"
    config = extractor_config(corpus.location, output, encoder) | SETTINGS
    config["model"]["pooling"] = "mean"
    (folder / "sweep.yaml").write_text(yaml.safe_dump(config))

    with started("tune", "sweep.yaml", "sweep.concurrency=1", cwd=folder) as driver:
        wait_for(lambda: (output / "trials/002/run.json").exists(), driver)
        children = descendants(driver)
        os.killpg(driver.pid, signal.SIGINT)
        _, messages = driver.communicate()
        wait_for(lambda: not living(children), seconds=120)
    assert (driver.returncode, "Traceback" in messages) == (130, False)
    assert [trial(output, number)["status"] for number in range(3)] == ["finished", "failed", "unfinished"]
    finished_at = (output / "trials/000/trial.json").stat().st_mtime_ns

    result = raysum_command("tune", "sweep.yaml", cwd=folder)
    assert result.returncode == 0, result.stderr
    assert (output / "trials/000/trial.json").stat().st_mtime_ns == finished_at
    client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("raysum").experiment_id])
    assert len(runs) == 4
    return output, result, client, {run.info.run_name: run for run in runs}


def test_it_leaves_a_ranking_the_best_config_and_the_best_model(sweep):
    output, result, _, _ = sweep
    rows = [
        [cell.strip() for cell in line.split("|")[1:5]] for line in (output / "ranking.md").read_text().splitlines()
    ]
    assert [row[1:3] for row in rows[2:4]] == [["1", "finished"], ["0", "pruned"]]
    assert int(rows[3][3]) < 400
    assert rows[4][2].startswith("failed: sweep.space: model.alpha")
    assert result.stdout.startswith((output / "ranking.md").read_text())
    assert load_training_config(output / "best.yaml").model.alpha == 1
    paper = make_paper(77)
    assert Summarizer.load(output / "model").summarize(paper, sentences=4).text == paper.reference


def test_its_log_has_the_link_first_and_then_each_trials_progress(sweep):
    output, result, _, _ = sweep
    assert result.stderr.startswith(f"MLflow: {output.parent}/mlflow.db. To follow the run: raysum ui\n")
    assert re.search(r"^Trial 2 \(alpha=0\): step \d+, loss \d\.\d{3}, \d+ \w+ left$", result.stderr, re.MULTILINE)
    assert "Trial 0" not in result.stderr


def test_tunes_own_results_have_every_trial_with_its_values_and_score(sweep):
    output = sweep[0]
    results = tune.ResultGrid(tune.ExperimentAnalysis(output / "ray-tune"))
    found = {result.config["model.alpha"]: (result.metrics["status"], bool(result.error)) for result in results}
    assert found == {1: ("finished", False), 7: ("failed", True), 0: ("pruned", False)}
    assert results.get_best_result("score", "max").metrics["score"] == trial(output, 0)["validation"]["score"]


def test_mlflow_has_a_parent_and_a_child_per_trial_with_true_statuses(sweep):
    _, _, client, runs = sweep
    statuses = {name: run.info.status for name, run in runs.items()}
    assert statuses == {"alpha": "FINISHED", "alpha=1": "FINISHED", "alpha=7": "FAILED", "alpha=0 (pruned)": "KILLED"}
    parent = runs["alpha"].info.run_id
    assert {run.data.tags.get("mlflow.parentRunId") for name, run in runs.items() if name != "alpha"} == {parent}
    assert {file.path for file in client.list_artifacts(parent)} == {"model", "plots", "ranking.json", "samples.json"}
    assert [file.path for file in client.list_artifacts(parent, "plots")] == ["plots/model.alpha.png"]


def test_the_logged_model_loads_with_mlflow_and_with_raysum(sweep, tmp_path):
    output, _, client, runs = sweep
    uri, paper, file = f"runs:/{runs['alpha'].info.run_id}/model", make_paper(78), tmp_path / "paper.xml"
    file.write_text(to_jats(paper))
    result = raysum_command("summarize", file, "--model", uri, "--sentences", 4, "--format", "jsonl", cwd=output.parent)
    assert json.loads(result.stdout)["summary"] == paper.reference

    mlflow.set_tracking_uri(client.tracking_uri)
    try:
        summaries = mlflow.pyfunc.load_model(uri).predict([str(file), to_jats(paper)], params={"sentences": 4})
    finally:
        mlflow.set_tracking_uri(None)
    assert summaries == [paper.reference] * 2
