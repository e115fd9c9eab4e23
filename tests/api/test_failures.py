"""One run of the real command lives through each failure in turn, with MLflow down until the last attempt."""

import json
import os
import re
import signal
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
import torch
import yaml
from mlflow import MlflowClient
from ray.train import Result

from raysum.api.configs import load_training_config
from tests.support.models import extractor_config
from tests.support.pipeline import last_state, set_up_run
from tests.support.processes import descendants, living, raysum_command, started, wait_for
from tests.support.ranks import free_port

pytestmark = pytest.mark.slow

STEPS = 400
SETTINGS = ["workers=2", f"max_steps={STEPS}", "checkpoint.every=20", "validation.every=100", "model.dropout=0.1"]


def is_up(url):
    with suppress(OSError):
        return urllib.request.urlopen(f"{url}/health").status == 200
    return False


def test_a_run_survives_its_driver_a_worker_signals_and_mlflow(corpus, pool, tmp_path):
    output, file, port = tmp_path / "run", tmp_path / "config.yaml", free_port()
    file.write_text(yaml.safe_dump(extractor_config(corpus.location, output)))
    url = f"http://127.0.0.1:{port}"
    train = ("train", file, *SETTINGS)

    def saved_step():
        return max((int(path.parent.name[5:]) for path in output.glob("checkpoints/*/checkpoint.json")), default=0)

    with started(*train, MLFLOW_TRACKING_URI=url) as driver:
        wait_for(lambda: (output / "run.json").exists(), driver)
        second = raysum_command(*train)
        assert (second.returncode, "in use by another raysum process" in second.stderr) == (1, True)
        wait_for(saved_step, driver)
        children = descendants(driver)
        ranks = [child for child in children if "RayTrainWorker" in " ".join(child.cmdline())]
        ports = [found for rank in ranks for found in rank.net_connections() if found.status == "LISTEN"]
        assert {port.laddr.ip.removeprefix("::ffff:") for port in ports} == {"127.0.0.1"}
        driver.kill()
        wait_for(lambda: not living(children), seconds=120)
    first_break = saved_step()

    with started(*train, MLFLOW_TRACKING_URI=url) as driver:
        wait_for(lambda: saved_step() > first_break, driver)
        next(child for child in descendants(driver) if "RayTrainWorker" in " ".join(child.cmdline())).kill()
        second_break = saved_step()
        wait_for(lambda: saved_step() > second_break + 20, driver)
        children = descendants(driver)
        os.killpg(driver.pid, signal.SIGINT)
        _, messages = driver.communicate()
        wait_for(lambda: not living(children), seconds=120)
    assert driver.returncode == 130
    assert (messages.count("Resuming from step"), "Traceback" in messages) == (2, False)
    assert "A worker failed" in messages
    assert "records are kept" in messages
    assert saved_step() < STEPS
    # The log has every attempt, and what the terminal was spared.
    log = (output / "log.txt").read_text()
    assert (log.count("Working in"), log.count("Resuming from step")) == (2, 2)
    assert re.search(r"Ended early.\nTraceback .*\nKeyboardInterrupt", log, re.DOTALL)
    assert ("INFO DeepSpeed[" in log, "DeepSpeed" in messages) == (True, False)

    third_break = saved_step()
    with started(*train, "checkpoint.every=1000", MLFLOW_TRACKING_URI=url) as driver:
        wait_for(lambda: f"Resuming from step {third_break}." in (output / "log.txt").read_text(), driver)
        children = descendants(driver)
        # Slurm signals every process of a job, and not only the first.
        for process in (driver, *living(children)):
            process.send_signal(signal.SIGTERM)
        _, messages = driver.communicate()
        wait_for(lambda: not living(children), seconds=120)
    assert (driver.returncode, third_break < saved_step() < STEPS) == (143, True), messages
    assert ("SIGTERM: saving a checkpoint" in messages, "***" in messages, "Traceback" in messages) == (
        True,
        False,
        False,
    )

    changed = raysum_command(*train, "model.alpha=1")
    assert (changed.returncode, "model.alpha was 0.5, now 1.0" in changed.stderr) == (2, True)

    store = ("--backend-store-uri", f"sqlite:///{tmp_path}/server.db", "--artifacts-destination", tmp_path / "files")
    quick = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with started("server", "--port", port, "--workers", 1, *store, command=[sys.executable, "-m", "mlflow"], **quick):
        wait_for(lambda: is_up(url))
        last = raysum_command(*train, env=os.environ | {"MLFLOW_TRACKING_URI": url})
        assert (last.returncode, "Ray Train failed" in last.stderr) == (0, False), last.stderr
        client = MlflowClient(url)
        (run,) = client.search_runs([client.get_experiment_by_name("raysum").experiment_id])
        logged = [metric.step for metric in client.get_metric_history(run.info.run_id, "train/loss")]
    assert run.info.status == "FINISHED"
    # A killed driver can take its last two seconds of metrics with it.
    assert set(logged) >= set(range(first_break + 10, STEPS + 1, 10))
    assert len(logged) == len(set(logged))
    assert len(list(output.glob("checkpoints/*"))) == 2
    result = Result.from_path(output / "ray-train" / "run")
    pointer = json.loads(Path(result.checkpoint.path, "pointer.json").read_text())
    assert (pointer["uri"], result.metrics["step"]) == (f"{output}/checkpoints/step-{STEPS:09d}", STEPS)
    assert result.metrics["val/score"] == run.data.metrics["val/score"]

    unbroken = load_training_config(file, [*SETTINGS, f"output={tmp_path / 'unbroken'}"])
    pool.run(unbroken, set_up_run(unbroken))
    torch.testing.assert_close(last_state(output), last_state(unbroken.output), atol=0, rtol=0)
    assert "already finished" in raysum_command(*train, cwd=tmp_path).stderr
