"""The Ray Train job that runs the loop. This file imports Ray, so it is imported only inside a `ray_session`."""

import tempfile
from typing import Any

import ray
from ray import train
from ray.train.backend import Backend
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig, TorchTrainer, get_device

from raysum.distributed.capacity import worker_resources
from raysum.distributed.ray_private import waited_for_room
from raysum.environment import KEEP_FREED_MEMORY, RETURN_FREED_MEMORY, apply_environment
from raysum.errors import RaysumError
from raysum.logs import gather_libraries, log
from raysum.storage.location import Location
from raysum.training.events import Hooks, Notice, WorkersLost
from raysum.training.failures import cause_of, failure_event
from raysum.training.job import Job, join_on_one_machine, run_rank


class _NoRendezvous(Backend):
    share_cuda_visible_devices = True


class _OneMachine(TorchConfig):
    """Torch's meeting point listens on every interface. On a private Ray the workers meet through a file instead."""

    backend_cls = _NoRendezvous


def _train_func(arguments: dict[str, Any]) -> None:
    apply_environment()
    mailbox, job, context = arguments["mailbox"], arguments["job"], train.get_context()
    if not arguments["has_rendezvous"]:
        join_on_one_machine(job, context.get_world_rank(), get_device(), broadcast_from_rank_zero)

    def report(place: Location, metrics: dict[str, float]) -> None:
        # Ray's advice for a checkpoint that is stored already is to report a pointer to it.
        with tempfile.TemporaryDirectory(prefix="raysum-") as folder:
            (Location.of(folder) / "pointer.json").write_json({"uri": place.uri})
            train.report(metrics, train.Checkpoint.from_directory(folder) if context.get_world_rank() == 0 else None)

    hooks = Hooks(report, asked_to_stop=lambda: ray.get(mailbox.post.remote()))
    run_rank(job, get_device(), lambda post: ray.get(mailbox.post.remote(post)), hooks)


class _Failures(train.UserCallback):
    def __init__(self, job: Job, mailbox: Any) -> None:
        self._job, self._mailbox = job, mailbox

    def after_exception(self, run_context: Any, worker_exceptions: dict[int, Exception]) -> None:
        event = failure_event(list(worker_exceptions.values()), self._job.config)
        ray.get(self._mailbox.post.remote(event))
        if not isinstance(event, Notice):
            raise RaysumError(event.cause)  # An error in a callback ends the run without a restart.


def fit(job: Job, mailbox: Any) -> None:
    gather_libraries()
    config, output, resources = job.config, Location.of(job.config.output), worker_resources(job.config)
    on_gpu, is_private = "GPU" in resources, ray.util.get_node_ip_address().startswith("127.")
    filesystem, path = (output / "ray-train").resolve()
    allocator = RETURN_FREED_MEMORY if config.shards_weights else KEEP_FREED_MEMORY
    run_config = train.RunConfig(
        name=output.name or "run",
        storage_path=path,
        storage_filesystem=filesystem,
        checkpoint_config=train.CheckpointConfig(num_to_keep=config.checkpoint.keep),
        # Left to itself, Ray Train tries for ever to start workers that can't start, and says nothing.
        failure_config=train.FailureConfig(max_failures=config.retries, controller_failure_limit=0),
        worker_runtime_env={"env_vars": {} if on_gpu else allocator},
        callbacks=[_Failures(job, mailbox)],
    )
    failures = 0
    while failures <= config.retries:
        try:
            TorchTrainer(
                _train_func,
                train_loop_config={"job": job, "mailbox": mailbox, "has_rendezvous": not is_private},
                torch_config=_OneMachine() if is_private else TorchConfig(),
                scaling_config=train.ScalingConfig(
                    num_workers=config.workers, use_gpu=on_gpu, resources_per_worker=resources
                ),
                run_config=run_config,
            ).fit()
            return
        except train.ControllerError as error:
            log.exception("Ray Train stopped.")
            if ray.get(mailbox.has_outcome.remote()):
                return
            if not waited_for_room(error):
                failures += 1
                cause = cause_of(error.controller_failure)
                ray.get(mailbox.post.remote(WorkersLost(f"Ray Train failed: {cause}")))
    raise RaysumError(f"Ray Train failed {failures} times: {cause}")
