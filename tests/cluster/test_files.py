"""The files for clusters that the tests can't start, against their tools' schemas and linters, or on stand-ins."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import kubernetes_validate
import pytest
import yaml

from jobs.drain import drain
from raysum.api.configs import load_training_config
from raysum.config.prepare import PrepareSettings
from raysum.environment import PRIVATE
from tests.cluster.harness import ROOT, run, succeeded, wait_until

KUBERNETES = "1.33"
DOCKERFILE = (ROOT / "cluster" / "Dockerfile").read_text()
AWS = yaml.safe_load((ROOT / "cluster" / "aws.yaml").read_text())
JOB_VARIABLES = yaml.safe_load((ROOT / "jobs" / "runtime-env.yaml").read_text())["env_vars"]
MANIFESTS = [
    manifest
    for file in sorted(ROOT.glob("cluster/kubernetes/*.yaml"))
    for manifest in yaml.safe_load_all(file.read_text())
]


def of_kind(kind):
    return [manifest for manifest in MANIFESTS if manifest["kind"] == kind]


def names(kind):
    return {manifest["metadata"]["name"] for manifest in of_kind(kind)}


def test_scripts_pass_shellcheck():
    succeeded(run("shellcheck", *ROOT.glob("jobs/*.sh"), *ROOT.glob("cluster/*.sh")))


def test_the_dockerfile_passes_hadolint():
    succeeded(run("hadolint", "cluster/Dockerfile"))


def test_the_dockerfile_copies_files_that_exist_and_reach_the_build():
    ignore = (ROOT / "cluster" / "Dockerfile.dockerignore").read_text().split()
    for line in re.findall(r"^COPY (.*)", DOCKERFILE, re.MULTILINE):
        for source in line.split()[:-1]:
            assert (ROOT / source).exists()
            assert f"!{source}" in ignore


def test_the_image_and_the_jobs_do_not_phone_home():
    assert dict(re.findall(r'(\w+)="(.*)"', DOCKERFILE)).items() >= PRIVATE.items()
    assert "> ray_bootstrap_config.yaml" in DOCKERFILE
    assert JOB_VARIABLES.items() >= PRIVATE.items()
    # These would override the nodes' own.
    assert not [name for name in JOB_VARIABLES if name.startswith(("AWS_", "MLFLOW_TRACKING"))]


@pytest.mark.parametrize("manifest", [m for m in MANIFESTS if m["apiVersion"] != "ray.io/v1"], ids=lambda m: m["kind"])
def test_kubernetes_objects_fit_their_schemas(manifest):
    kubernetes_validate.validate(manifest, KUBERNETES, strict=True)
    assert manifest["kind"] != "Service" or manifest["spec"]["type"] == "ClusterIP"


def test_ray_pods_fit_the_pod_schema_and_share_storage():
    (cluster,), (job,) = of_kind("RayCluster"), of_kind("RayJob")
    spec = cluster["spec"]
    assert job["spec"]["rayClusterSpec"] == spec
    assert spec["authOptions"] == {"mode": "token"}
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        pod = group["template"]
        kubernetes_validate.validate({"apiVersion": "v1", "kind": "Pod", **pod}, KUBERNETES, strict=True)
        assert pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] in names("PersistentVolumeClaim")
        assert pod["spec"]["containers"][0]["envFrom"][0]["configMapRef"]["name"] in names("ConfigMap")


def test_mlflow_accepts_the_name_that_the_pods_use():
    host = of_kind("ConfigMap")[0]["data"]["MLFLOW_TRACKING_URI"].removeprefix("http://")
    assert host.partition(":")[0] in names("Service")
    arguments = of_kind("Deployment")[0]["spec"]["template"]["spec"]["containers"][0]["args"]
    assert host in dict(argument.split("=") for argument in arguments)["--allowed-hosts"].split(",")


def test_the_ray_jobs_config_is_valid_and_gets_the_corpus_that_it_is_for():
    entrypoint = of_kind("RayJob")[0]["spec"]["entrypoint"].replace("/opt/raysum", shlex.quote(str(ROOT)))
    _, _, _, corpus, config, output, recipe, *overrides = shlex.split(entrypoint)
    assert recipe == f"--recipe={Path(load_training_config(config).corpus).name}"
    load_training_config(config, [*overrides, f"corpus={corpus}", f"output={output}"])


def test_the_vm_launcher_file_fits_rays_schema():
    from ray.autoscaler._private.util import validate_config

    # `ray up` fills this key in from its defaults.
    validate_config({"cluster_synced_files": [], **AWS})
    assert AWS["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in AWS["head_start_ray_commands"][-1]


def test_the_head_may_give_the_workers_their_role():
    head, worker = (AWS["available_node_types"][name]["node_config"] for name in ("head", "gpu"))
    (statement,) = json.loads((ROOT / "cluster" / "aws-head-policy.json").read_text())["Statement"]
    assert head["IamInstanceProfile"] != worker["IamInstanceProfile"]
    assert (statement["Effect"], statement["Action"]) == ("Allow", "iam:PassRole")
    assert statement["Resource"].endswith(f":role/{worker['IamInstanceProfile']['Name']}")


def test_every_vm_names_its_machine_image_and_logs_in_to_the_registry():
    assert all(node["node_config"]["ImageId"].startswith("ami-") for node in AWS["available_node_types"].values())
    (login,), region = AWS["initialization_commands"], AWS["provider"]["region"]
    registry = AWS["docker"]["image"].partition("/")[0]
    assert login.endswith(f"--password-stdin {registry}")
    assert f"--region {region} " in login and f".{region}." in registry


@pytest.mark.parametrize(
    "file",
    [*ROOT.glob("configs/*/*-long.yaml"), *ROOT.glob("configs/*/longsumm.yaml"), *ROOT.glob("configs/*/*-paper.yaml")],
    ids=lambda file: file.stem,
)
def test_a_published_config_says_how_to_make_its_own_corpus(file):
    ((recipe, out),) = re.findall(r"raysum prepare INPUT --recipe (\S+) --out (\S+)$", file.read_text(), re.MULTILINE)
    assert out == yaml.safe_load(file.read_text())["corpus"] == f"corpora/{recipe}"
    assert PrepareSettings(recipe=recipe).recipe == recipe


def test_every_way_of_stopping_a_job_leaves_time_for_a_checkpoint():
    wait = int(JOB_VARIABLES["RAY_JOB_STOP_WAIT_TIME_S"])
    assert wait >= 300
    (job,) = of_kind("RayJob")
    assert JOB_VARIABLES.items() >= yaml.safe_load(job["spec"]["runtimeEnvYAML"])["env_vars"].items()
    cluster = job["spec"]["rayClusterSpec"]
    pods = [group["template"]["spec"] for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]
    assert all(pod["terminationGracePeriodSeconds"] > wait for pod in pods)
    hooks = [pod["containers"][0]["lifecycle"]["preStop"]["exec"]["command"] for pod in pods]
    assert hooks == [["python", "/opt/raysum/jobs/drain.py"], ["sleep", str(wait)]]
    options = re.findall(r"^#SBATCH (.*)", (ROOT / "cluster" / "slurm.sh").read_text(), re.MULTILINE)
    assert {"--mem=0", f"--signal=B:TERM@{wait}"} <= {*options}


# It stands in for Python and what that runs, and notes what happens to it. `train` takes a moment to save.
STAND_IN = """
import os, pathlib, signal, sys, time

def note(text):
    with open(os.environ["NOTES"], "a") as notes:
        print(text, file=notes)

def saved():
    return "saved" in pathlib.Path(os.environ["NOTES"]).read_text()

def save(number, _):
    note(signal.Signals(number).name)
    time.sleep(0.5)
    note("saved")
    sys.exit(128 + number)

match sys.argv[1:]:
    case ["-c", _]:
        print("127.0.0.1")
    case ["-m", "raysum", "train", *_] if "endless=true" in sys.argv:
        assert "a.yaml" not in sys.argv or signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
        signal.signal(signal.SIGTERM, save)
        signal.signal(signal.SIGINT, save)
        pathlib.Path("driver").write_text(str(os.getpid()))
        note("training")
        time.sleep(60)
    case ["-m", "raysum", *arguments]:
        note(" ".join(arguments))
        sys.exit(3 if "fail=true" in arguments else 0)
    case ["cluster/node.py", *_, ready]:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(note("node stopped")))
        pathlib.Path(ready.partition("=")[2]).touch()
        time.sleep(60)
    case ["jobs/drain.py"]:
        os.kill(int(pathlib.Path("driver").read_text()), signal.SIGTERM)
        while not saved():
            time.sleep(0.05)
"""
SHELL_STAND_INS = {
    "scontrol": "echo one; echo two",
    "srun": 'while [[ $1 == --* ]]; do shift; done; exec "$@"',
    "ray": 'while [[ $1 != -- ]]; do shift; done; shift; exec "$@"',
}


@pytest.fixture
def script(tmp_path):
    """Runs a script on stand-ins, calling `stop` once it trains. Returns its exit status and the stand-ins' notes."""
    checkout, notes = tmp_path / "checkout", tmp_path / "notes"
    for name in ("cluster", "jobs"):
        shutil.copytree(ROOT / name, checkout / name)
    programs = {name: f"#!/usr/bin/env bash\n{text}" for name, text in SHELL_STAND_INS.items()}
    (tmp_path / "stand_in.py").write_text(STAND_IN)
    programs["python"] = f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", str(tmp_path / "stand_in.py")])} "$@"'
    for name, text in programs.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    notes.touch()
    variables = {"NOTES": str(notes), "MLFLOW_TRACKING_URI": "unused", "SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "all"}
    variables["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"

    def run_script(*command, stop=None):
        with subprocess.Popen(
            ["bash", *command],
            cwd=checkout,
            env=variables,
            start_new_session=True,
            # The tests may themselves have been started in the background, where SIGINT is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            if stop:
                wait_until(lambda: "training" in notes.read_text() or process.poll() is not None, 0.05)
                stop(process)
        return process.returncode, notes.read_text().splitlines()

    return run_script


PIPELINE = ("jobs/pipeline.sh", "papers", "/corpus", "a.yaml", "/run")


def test_the_pipeline_gives_the_recipe_to_prepare_and_the_rest_to_train(script):
    assert script(*PIPELINE, "seed=1", "--recipe=pubmed-long", "--verbose") == (
        0,
        [
            "prepare papers --out /corpus --recipe=pubmed-long",
            "train a.yaml seed=1 --verbose corpus=/corpus output=/run",
            "evaluate /corpus --model lead --model /run/model --predictions /run/test-predictions.jsonl",
        ],
    )


def test_the_pipeline_ends_with_the_step_that_fails(script):
    status, notes = script(*PIPELINE, "fail=true")
    assert (status, [note.split()[0] for note in notes]) == (3, ["prepare", "train"])


@pytest.mark.parametrize(
    ("stop", "name", "status"),
    [(subprocess.Popen.terminate, "SIGTERM", 143), (lambda shell: os.killpg(shell.pid, signal.SIGINT), "SIGINT", 130)],
    ids=["SIGTERM to the script", "SIGINT to all"],
)
def test_the_pipelines_step_gets_one_signal_and_time_to_save(script, stop, name, status):
    expected = ["prepare papers --out /corpus", "training", name, "saved"]
    assert script(*PIPELINE, "endless=true", stop=stop) == (status, expected)


def test_under_slurm_the_nodes_outlive_the_driver(script):
    found = script("cluster/slurm.sh", "train", "endless=true", stop=subprocess.Popen.terminate)
    assert found == (143, ["training", "SIGTERM", "saved", *["node stopped"] * 3])


def test_under_slurm_a_failed_job_fails_the_allocation(script):
    assert script("cluster/slurm.sh", "train", "fail=true") == (3, ["train fail=true", *["node stopped"] * 3])


def test_draining_signals_a_jobs_driver_and_no_other_process():
    def process(job):
        command = [sys.executable, "-S", "-c", "print(flush=True); input()"]
        variables = os.environ | {"JOB": json.dumps({"job_submission_id": job})}
        started = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
        started.stdout.readline()
        return started

    def status(is_over):
        return SimpleNamespace(is_terminal=lambda: is_over)

    def job(name, driver, is_over=False):
        return SimpleNamespace(submission_id=name, driver_info=driver, status=status(is_over))

    stopped = []
    with process("training") as driver, process("another") as other:
        jobs = [job("training", driver), job("elsewhere", other), job("starting", None), job("another", other, True)]
        client = SimpleNamespace(
            list_jobs=lambda: jobs,
            stop_job=stopped.append,
            get_job_status=lambda name: status(name in stopped or driver.poll() is not None),
        )
        drain(client)
        statuses = driver.poll(), other.poll()
        other.kill()
    assert statuses == (-signal.SIGTERM, None)
    assert stopped == ["elsewhere", "starting"]
