"""What is caught before any cluster is asked to do anything."""

import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

import raysum
from raysum.config.loading import read_yaml
from raysum.storage.lease import lease
from raysum.storage.location import Location
from raysum.tracking.store import tracking_uri
from tests.cluster.harness import local, run, succeeded
from tests.support.models import extractor_config


@pytest.fixture
def job_folder(tmp_path, monkeypatch):
    """A working folder of the form that Ray gives a job. test_jobs.py sees the same in a real one."""
    folder = tmp_path / "runtime_resources" / "working_dir_files" / "_ray_pkg_0123"
    (folder / "configs").mkdir(parents=True)
    (folder / "configs" / "a.yaml").write_text("seed: 1")
    monkeypatch.chdir(folder)
    return folder


def test_a_job_reads_what_was_uploaded_and_writes_elsewhere(job_folder, tmp_path):
    assert read_yaml("configs/a.yaml") == {"seed": 1}
    Location.of(tmp_path / "kept").write_bytes(b"")
    with pytest.raises(raysum.UsageError, match=r"^configs/a\.yaml: in a Ray job"):
        Location.of("configs/a.yaml").write_bytes(b"")
    with pytest.raises(raysum.UsageError, match=r"^configs: in a Ray job"), lease(Location.of("configs")):
        pass


def test_a_job_refuses_a_relative_corpus(job_folder, articles):
    with pytest.raises(raysum.UsageError, match=r"^corpora/mine: in a Ray job"):
        raysum.prepare(articles, "corpora/mine")
    with pytest.raises(raysum.UsageError, match=r"^corpora/mine: in a Ray job"):
        raysum.evaluate("corpora/mine", "lead")


def test_a_job_refuses_an_mlflow_file_that_would_be_lost(job_folder, tmp_path, monkeypatch):
    with pytest.raises(raysum.UsageError, match="Set MLFLOW_TRACKING_URI"):
        raysum.train(extractor_config(tmp_path / "corpus", tmp_path / "run", "encoder"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    assert tracking_uri() == f"sqlite:///{tmp_path}/mlflow.db"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "usage:"),
        (["trian"], "usage:"),
        (["train", "a.yaml"], "set RAY_API_SERVER_ADDRESS"),
        (["train", "a.yaml", "output=s3://id:hid/den@bucket/run"], "holds a credential"),
        (["prepare", "abfs://account/papers?sv=1&sig=hid/den"], "holds a credential"),
    ],
)
def test_submit_refuses(arguments, cause):
    result = run("jobs/submit.sh", *arguments, env={"PATH": os.environ["PATH"]})
    assert result.returncode == 2
    assert cause in result.stdout
    assert "hid/den" not in result.stdout


@pytest.mark.parametrize(("output", "cause"), [("runs/mine", "absolute path"), ("/runs/mine", "MLFLOW_TRACKING_URI")])
def test_the_pipeline_refuses_before_it_prepares(output, cause):
    result = run("jobs/pipeline.sh", "papers", "corpus", "a.yaml", output)
    assert result.returncode == 2
    assert cause in result.stdout


def test_start_refuses_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = local("start", tmp_path, "--ray-port=0", "--dashboard-port=0", f"--mlflow-port={port}")
    assert result.returncode == 1
    assert f"Port {port} is not free; choose another with --mlflow-port" in result.stdout


def test_start_refuses_a_folder_of_other_files(tmp_path):
    (tmp_path / "token").write_text("mine")
    assert "holds other files" in local("start", tmp_path).stdout
    succeeded(local("stop", tmp_path))
    assert (tmp_path / "token").read_text() == "mine"


@pytest.mark.parametrize("difference", [{"started": 0}, {"arguments": ["node.py"]}, {}], ids=str)
def test_stop_spares_another_process_that_has_a_recorded_id(tmp_path, difference):
    arguments = ["-c", "print(flush=True); input()"]
    with subprocess.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        started = psutil.Process(other.pid).create_time() - psutil.boot_time()
        record = {"pid": other.pid, "started": started, "arguments": arguments}
        (tmp_path / "processes").mkdir()
        (tmp_path / "processes" / "head.json").write_text(json.dumps(record | difference))
        succeeded(local("stop", tmp_path))
        is_spared = other.poll() is None
        other.kill()
    assert is_spared == bool(difference)
