"""The files for clusters that the tests can't start, against their tools' schemas and linters."""

import re
import shlex

import kubernetes_validate
import pytest
import yaml

from raysum.api.configs import load_training_config
from raysum.environment import PRIVATE
from tests.cluster.harness import ROOT, run, succeeded

KUBERNETES = "1.33"
DOCKERFILE = (ROOT / "cluster" / "Dockerfile").read_text()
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
    variables = yaml.safe_load((ROOT / "jobs" / "runtime-env.yaml").read_text())["env_vars"]
    assert variables.items() >= PRIVATE.items()
    # These would override the nodes' own.
    assert not [name for name in variables if name.startswith(("AWS_", "MLFLOW_TRACKING"))]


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


def test_the_ray_jobs_config_is_valid():
    entrypoint = of_kind("RayJob")[0]["spec"]["entrypoint"].replace("/opt/raysum", shlex.quote(str(ROOT)))
    _, _, _, corpus, config, output, *overrides = shlex.split(entrypoint)
    load_training_config(config, [*overrides, f"corpus={corpus}", f"output={output}"])


def test_the_vm_launcher_file_fits_rays_schema():
    from ray.autoscaler._private.util import validate_config

    config = yaml.safe_load((ROOT / "cluster" / "aws.yaml").read_text())
    # `ray up` fills this key in from its defaults.
    validate_config({"cluster_synced_files": [], **config})
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
