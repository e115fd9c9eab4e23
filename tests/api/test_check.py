"""Failing in the first minute: `--check`, GPUs that torch can't use, a wait for room, and a lack of memory."""

import re
import threading

import pytest
import torch
import yaml
from typer.testing import CliRunner

import raysum
from raysum.cli.main import app
from raysum.distributed import workers
from raysum.distributed.session import ray_session
from tests.support.models import extractor_config
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def _ray(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path_factory.mktemp('mlflow')}/mlflow.db")
        # Ray takes this for its own count of the machine's resources.
        patch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 1, "CPU": 2}')
        with ray_session():
            yield


def test_check_reports_memory_and_time_and_leaves_no_run(corpus, tmp_path):
    file, output = tmp_path / "config.yaml", tmp_path / "run"
    file.write_text(yaml.safe_dump(extractor_config(corpus.location, output)))
    result = CliRunner().invoke(app, ["train", str(file), "max_steps=1000000", "engine=ddp", "--check"])
    assert result.exit_code == 0, result.output
    assert "trained parameters; fp32, DDP, workers=1" in result.stdout
    assert 0.1 < float(re.search(r"Peak memory: (\S+) GB of main memory", result.stdout)[1]) < 4
    passes = 1_000_000 / -(-corpus.counts["train"] // 5)
    assert re.search(rf"Estimated time: [\d.]+ (h|min), at .* for {passes:.1f} passes", result.stdout)
    assert [path.name for path in output.iterdir()] == ["log.txt"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU")
def test_a_gpu_that_torch_cannot_use_is_refused(corpus, tmp_path):
    with pytest.raises(raysum.UsageError, match=r"Ray sees a GPU on the node .*, but torch .* Or set device=cpu"):
        raysum.train(extractor_config(corpus.location, tmp_path), ["device=auto"])


def test_a_wait_is_explained_and_a_lack_of_memory_is_not_retried(corpus, tmp_path, monkeypatch):
    import ray

    log = tmp_path / "log.txt"
    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 2)
    # With one CPU taken, tokenizing can go ahead and two workers can't.
    taken = ray.util.placement_group([{"CPU": 1}])
    ray.get(taken.ready())

    def make_room():
        wait_for(lambda: log.exists() and "Waiting for Ray to start workers=2 with 1 CPU each; " in log.read_text())
        ray.util.remove_placement_group(taken)

    threading.Thread(target=make_room, daemon=True).start()
    # No machine has room for this buffer.
    huge = {"zero_stage": 2, "config": {"zero_optimization": {"reduce_bucket_size": 10**17}}}
    with pytest.raises(raysum.RaysumError, match=r"ran out of memory .* micro_batch_tokens, activation_checkpointing"):
        raysum.train(extractor_config(corpus.location, tmp_path), {"workers": 2, "deepspeed": huge})
    assert 1 <= log.read_text().count("]: A worker failed.\n") <= 2
