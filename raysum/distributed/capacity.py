"""Refusing at once what the cluster can't do, where Ray would wait for ever."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from raysum import plugins
from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.progress import say
from raysum.storage.location import Location
from raysum.storage.node_cache import cache_folder
from raysum.training.failures import gpu_faults


def _nodes() -> list[dict[str, Any]]:
    import ray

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

        say(f"{describe_wait(config)} The autoscaler has {config.wait_for_nodes} s to add nodes.")
        request_resources(bundles=[resources] * config.workers)
        while room_for(resources) < config.workers and time.monotonic() < deadline:
            time.sleep(1)
        request_resources(bundles=[])
    if room_for(resources) < config.workers:
        raise UsageError(
            f"{_describe_workers(config)} is more than there is: Ray has {total('CPU')} CPUs and "
            f"{total('GPU')} GPUs. Lower workers{', or set device=cpu' if 'GPU' in resources else ''}"
        )
    for node, faults in _ask_nodes(gpu_faults, "GPU", here_too=True) if "GPU" in resources else ():
        if faults:
            raise UsageError(f"Ray sees a GPU on the node {node}, but {faults[0]}. Or set device=cpu")


def _describe_workers(config: TrainConfig) -> str:
    each = " and ".join(f"{amount} {name}" for name, amount in worker_resources(config).items())
    return f"workers={config.workers} with {each} each"


def describe_wait(config: TrainConfig) -> str:
    import ray

    free = ray.available_resources()
    room = " and ".join(f"{free.get(name, 0):g} of {total(name)} {name}s" for name in worker_resources(config))
    return f"Waiting for Ray to start {_describe_workers(config)}; {room} are free, besides any that they hold."


def _ask_nodes(
    question: Callable[[], list[str]], resource: str = "CPU", here_too: bool = False
) -> Iterator[tuple[str, list[str]]]:
    """The name and the answer of each node that has the resource. The driver's own is asked only if `here_too`."""
    import ray

    here = None if here_too else ray.get_runtime_context().get_node_id()
    others = [node for node in _nodes() if node["NodeID"] != here and node["Resources"].get(resource)]
    ask = ray.remote(num_cpus=0, scheduling_strategy="DEFAULT")(question)
    answers = ray.get([ask.options(label_selector={"ray.io/node-id": node["NodeID"]}).remote() for node in others])
    return zip((f"{n['NodeManagerHostname']} ({n['NodeManagerAddress']})" for n in others), answers, strict=True)


def require_plugins(group: str, *only: str) -> None:
    """A node without a format's package would read its files as plain text, and one without a metric's omit it."""
    wanted = [name for name, point in plugins.installed(group).items() if not point.module.startswith("raysum.")]
    if wanted := [name for name in wanted if name in only or not only]:
        for node, present in _ask_nodes(lambda: list(plugins.installed(group))):
            if missing := [name for name in wanted if name not in present]:
                raise UsageError(f"the node {node} lacks the package that adds {missing[0]!r} to {group}: install it")


def require_shared(readable: Sequence[Location] = (), writable: Location | None = None) -> None:
    """Every node that can get work must see these local paths, and the same `writable` folder as the driver."""
    wanted = {location.path: location for location in readable if location.is_local}
    with ExitStack() as stack:
        if writable and writable.is_local:
            probe = writable / f".probe-{uuid.uuid4().hex}"
            probe.write_bytes(b"")
            stack.callback(probe.remove)
            wanted[probe.path] = writable
        answers = _ask_nodes(lambda: [path for path in wanted if not Path(path).exists()]) if wanted else ()
    for node, missing in answers:
        if missing and Path(missing[0]).is_relative_to(cache_folder()):
            raise UsageError("only the driver's node has a model from MLflow: name its folder or storage URI")
        if missing:
            place = wanted[missing[0]]
            raise UsageError(f"{place} can't be seen from the node {node}: use a shared mount or a storage URI")


def require_shared_run(config: TrainConfig) -> None:
    require_plugins(plugins.TASKS, config.model.task)
    require_shared([Location.of(config.corpus)], Location.of(config.output))
    if config.cache:
        require_shared(writable=Location.of(config.cache))


def uses_gpu(device: str) -> bool:
    if device == "gpu" and not total("GPU"):
        raise UsageError("the device is gpu, and Ray has no GPUs")
    return device != "cpu" and total("GPU") > 0
