"""Jobs on a head and two worker nodes, with storage on S3 and an MLflow server. They share one cluster, in order."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
import requests
import torch
import yaml

from raysum.api.configs import load_training_config
from raysum.storage.location import Location
from raysum.training.events import Progress
from tests.cluster.harness import is_alive, run, succeeded, wait_until
from tests.support.models import extractor_config
from tests.support.pipeline import last_state, set_up_run
from tests.support.ranks import RankPool

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

STEPS = 120


@pytest.fixture(scope="module")
def config_file(bucket, tmp_path_factory):
    config = extractor_config(bucket.uri("corpus"), bucket.uri("run"))
    config |= {"workers": 2, "engine": "deepspeed", "max_steps": STEPS, "checkpoint": {"every": 10}}
    config["model"]["dropout"] = 0.2
    file = tmp_path_factory.mktemp("config") / "two-nodes.yaml"
    file.write_text(yaml.safe_dump(config))
    return file


def train_unbroken(config):
    """Returns the loss at each reported step."""
    with closing(RankPool()) as pool:
        outcome, events = pool.run(config, set_up_run(config))
    assert outcome.status == "finished"
    return {event.step: event.metrics["train/loss"] for event in events if isinstance(event, Progress)}


def mlflow(cluster, path, **query):
    answer = requests.get(f"{cluster.variables['MLFLOW_TRACKING_URI']}/api/2.0/mlflow/{path}", query, timeout=60)
    answer.raise_for_status()
    return answer.json()


def test_a_request_needs_the_token(cluster):
    assert cluster.get("/api/jobs/").status_code == 401
    assert cluster.get("/api/jobs/", cluster.token).status_code == 200
    assert (cluster.folder / "token").stat().st_mode & 0o077 == 0


def test_the_cluster_listens_on_loopback_only(cluster):
    addresses = set()
    for process in cluster.processes():
        with suppress(psutil.NoSuchProcess):
            addresses |= {c.laddr.ip for c in process.net_connections("tcp") if c.status == psutil.CONN_LISTEN}
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_the_head_asks_no_metadata_address_and_jobs_keep_the_users_home(cluster):
    def home_of(program):
        process = next(p for p in cluster.processes("head") if any(a.endswith(program) for a in p.cmdline()[:3]))
        return Path(process.environ()["HOME"])

    assert (home_of("dashboard/dashboard.py") / "ray_bootstrap_config.yaml").exists()
    assert home_of("raylet/raylet") == Path.home()


def test_a_second_start_is_refused(cluster):
    result = cluster.command("start")
    assert result.returncode == 1
    assert "already running" in result.stdout


def test_a_run_that_loses_a_node_ends_as_an_unbroken_one(cluster, bucket, articles, corpus, config_file, tmp_path):
    Location.of(articles).copy_folder_to(Location.of(bucket.uri("articles")), last="")
    printed = succeeded(cluster.submit("prepare", bucket.uri("articles"), "--out", bucket.uri("corpus")))
    assert f"fingerprint {corpus.fingerprint}" in printed

    def has_ended():
        return cluster.job("train")["status"] not in ("PENDING", "RUNNING")

    def wait_for_ranks_on(*nodes):
        wanted = sorted(map(cluster.node_id, nodes))
        wait_until(lambda: has_ended() or cluster.nodes_of_ranks() == wanted, pause=1)
        assert not has_ended(), cluster.job_log("train")

    output = Location.of(bucket.uri("run"))
    succeeded(cluster.submit("--no-wait", "--submission-id=train", "train", config_file))
    wait_for_ranks_on("worker-1", "worker-2")
    # With two, the older one is whole.
    wait_until(lambda: len((output / "checkpoints").children()) > 1 or has_ended(), pause=0.2)
    cluster.kill_node("worker-2")

    unbroken = load_training_config(config_file, {"corpus": corpus.location.uri, "output": tmp_path / "unbroken"})
    with ThreadPoolExecutor() as background:
        training = background.submit(train_unbroken, unbroken)
        succeeded(cluster.command("add-worker"))
        wait_for_ranks_on("worker-1", "worker-3")
        cluster.processes()
        wait_until(has_ended, pause=1)
    losses = training.result()

    log = cluster.job_log("train")
    assert cluster.job("train")["status"] == "SUCCEEDED", log
    assert 0 < int(re.search(r"Resuming from step (\d+)", log)[1]) < STEPS, log
    torch.testing.assert_close(last_state(output), last_state(unbroken.output), atol=0, rtol=0)
    assert (output / "model" / "model.json").exists()

    (run_id,) = (output / "tracking.json").read_json()["runs"].values()
    record = mlflow(cluster, "runs/get", run_id=run_id)
    assert record["run"]["info"]["status"] == "FINISHED"
    assert "model" in [file["path"] for file in mlflow(cluster, "artifacts/list", run_id=run_id)["files"]]
    history = mlflow(cluster, "metrics/get-history", run_id=run_id, metric_key="train/loss", max_results=1000)
    assert {point["step"]: point["value"] for point in history["metrics"]} == pytest.approx(losses)

    written = [json.dumps([record, cluster.job("train")]).encode(), *(file.read_bytes() for file in output.files())]
    written += [file.read_bytes() for file in cluster.temp.glob("*/session_latest/logs/*") if file.is_file()]
    for credential in (bucket.secret, cluster.token):
        assert not any(credential.encode() in content for content in written)


def test_a_failed_job_has_a_status_and_a_cause(cluster, bucket):
    # To get as far as the output, the job must have been sent the checkout's configs.
    overrides = (f"corpus={bucket.uri('corpus')}", "output=runs/mine")
    result = cluster.submit("--submission-id=relative", "train", "configs/extractor/cpu.yaml", *overrides)
    assert result.returncode == 1
    assert "raysum: runs/mine: in a Ray job, a relative path" in result.stdout
    assert "Traceback" not in result.stdout
    job = cluster.job("relative")
    assert (job["status"], job["driver_exit_code"]) == ("FAILED", 2)


def test_a_path_that_a_node_cannot_see_is_refused(cluster, articles, tmp_path):
    # The nodes share this machine's disk, but this name leads elsewhere for each process.
    result = run("raysum", "prepare", articles, "--out", "/proc/self/cwd/corpus", env=cluster.shell, cwd=tmp_path)
    assert result.returncode == 2, result.stdout
    assert "/proc/self/cwd/corpus can't be seen from the node" in result.stdout
    assert not any(tmp_path.iterdir())


def test_a_node_keeps_its_own_setting_for_instance_credentials(cluster):
    program = """if True:
        import os, sys
        from raysum.distributed.session import ray_session
        with ray_session():
            import ray
            look = ray.remote(lambda: (os.environ["AWS_EC2_METADATA_DISABLED"], "raysum.environment" in sys.modules))
            print(ray.get(look.remote()))
    """
    # The driver's value means the same as the nodes' "true", and can be told from it.
    printed = succeeded(run("python", "-c", program, env=cluster.shell | {"AWS_EC2_METADATA_DISABLED": "TRUE"}))
    # A worker imports raysum before any task, so one with no such setting has the default.
    assert "('true', True)" in printed


def test_stopping_leaves_no_process(cluster):
    cluster.processes()
    assert len(cluster.seen) > 10
    succeeded(cluster.command("stop"))
    assert not list(filter(is_alive, cluster.seen))
    everyone = psutil.process_iter(["cmdline"])
    assert not [p for p in everyone if str(cluster.temp) in " ".join(p.info["cmdline"] or [])]
    assert not cluster.temp.exists()
    assert (cluster.folder / "mlflow.db").exists()
