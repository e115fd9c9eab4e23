"""Refusing at once what the cluster can't do, where Ray would wait for ever."""

import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ray

from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.storage.location import Location
from raysum.storage.node_cache import cache_folder


def _nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def total(resource: str) -> int:
    return int(sum(node["Resources"].get(resource, 0) for node in _nodes()))


def worker_resources(config: TrainConfig) -> dict[str, int]:
    on_gpu = config.device == "gpu" or (config.device == "auto" and total("GPU") > 0)
    return {"CPU": config.cpus_per_worker, **({"GPU": 1} if on_gpu else {})}


def room_for(resources: dict[str, int]) -> int:
    """How many such workers the cluster can hold."""
    return sum(
        int(min(node["Resources"].get(name, 0) // amount for name, amount in resources.items())) for node in _nodes()
    )


def require_room(config: TrainConfig) -> None:
    resources = worker_resources(config)
    deadline = time.monotonic() + config.wait_for_nodes
    if config.wait_for_nodes and room_for(resources) < config.workers:
        from ray.autoscaler.sdk import request_resources

        request_resources(bundles=[resources] * config.workers)
        while room_for(resources) < config.workers and time.monotonic() < deadline:
            time.sleep(1)
        request_resources(bundles=[])
    if room_for(resources) < config.workers:
        each = " and ".join(f"{amount} {name}" for name, amount in resources.items())
        raise UsageError(
            f"workers={config.workers} with {each} each is more than there is: Ray has {total('CPU')} CPUs and "
            f"{total('GPU')} GPUs. Lower workers{', or set device=cpu' if 'GPU' in resources else ''}"
        )


def require_shared(readable: Sequence[Location] = (), writable: Location | None = None) -> None:
    """Every node that can get work must see these local paths, and the same `writable` folder as the driver."""
    here = ray.get_runtime_context().get_node_id()
    others = [node for node in _nodes() if node["NodeID"] != here and node["Resources"].get("CPU")]
    wanted = {location.path: location for location in readable if location.is_local}
    if not others or not (wanted or (writable and writable.is_local)):
        return
    probe = writable / f".probe-{uuid.uuid4().hex}" if writable and writable.is_local else None
    if probe and writable:
        probe.write_bytes(b"")
        wanted[probe.path] = writable
    try:
        look = ray.remote(num_cpus=0)(_missing)
        answers = [look.options(label_selector={"ray.io/node-id": n["NodeID"]}).remote([*wanted]) for n in others]
        for node, missing in zip(others, ray.get(answers), strict=True):
            if missing:
                if Path(missing[0]).is_relative_to(cache_folder()):
                    raise UsageError("only the driver's node has a model from MLflow: name its folder or storage URI")
                raise UsageError(
                    f"{wanted[missing[0]]} can't be seen from the node {node['NodeManagerHostname']} "
                    f"({node['NodeManagerAddress']}): use a shared mount or a storage URI"
                )
    finally:
        if probe:
            probe.remove()


def require_shared_run(config: TrainConfig) -> None:
    require_shared([Location.of(config.corpus)], Location.of(config.output))
    if config.cache:
        require_shared(writable=Location.of(config.cache))


def _missing(paths: list[str]) -> list[str]:
    return [path for path in paths if not Location(path).exists()]


def uses_gpu(device: str) -> bool:
    if device == "gpu" and not total("GPU"):
        raise UsageError("the device is gpu, and Ray has no GPUs")
    return device != "cpu" and total("GPU") > 0
