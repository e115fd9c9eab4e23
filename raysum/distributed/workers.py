"""Running the loop on Ray Train's workers, and carrying its events back to the driver."""

import re
import threading
import uuid
from collections.abc import Callable
from typing import Any

from raysum.config.training import TrainConfig
from raysum.distributed.capacity import worker_resources
from raysum.distributed.interrupts import deferred_interrupt
from raysum.environment import apply_environment
from raysum.errors import first_line
from raysum.logs import gather_libraries, listening, log, relay
from raysum.storage.location import Location
from raysum.training.events import Event, Notice, Outcome
from raysum.training.run_folder import RunFolder

_POLL_SECONDS = 0.5
# By default glibc hands each large tensor's memory back to the kernel, and the next step is slow to get it again.
KEEP_FREED_MEMORY = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(4 << 30)}

Post = Event | Outcome | str
"""A string is an entry of a worker's log."""


class _Mailbox:
    """Workers on other nodes can't reach the driver's terminal or its SQLite file, but they can reach this actor."""

    def __init__(self) -> None:
        self._events: list[Post] = []
        self._stop = False

    def post(self, event: Post) -> bool:
        self._events.append(event)
        return self._stop

    def collect(self, stop: bool) -> list[Post]:
        self._stop = stop
        events, self._events = self._events, []
        return events


def _work(arguments: dict[str, Any]) -> None:
    apply_environment()

    import ray
    import torch
    from ray.train import get_context
    from ray.train.torch import get_device

    from raysum.training.loop import run_training

    config: TrainConfig = arguments["config"]
    torch.set_num_threads(config.cpus_per_worker)
    device = get_device()
    if device.type == "cuda":
        torch.cuda.set_device(device)

    def post(event: Post) -> bool:
        return ray.get(arguments["mailbox"].post.remote(event))

    with listening(post):
        try:
            outcome = run_training(config, arguments["examples"], device, post)
        except Exception:
            log.exception("A worker failed.")
            raise
    if get_context().get_world_rank() == 0:
        post(outcome)


def _fit(config: TrainConfig, examples: Location, mailbox: Any) -> None:
    from ray.train import FailureConfig, RunConfig, ScalingConfig
    from ray.train.torch import TorchConfig, TorchTrainer

    gather_libraries()
    resources = worker_resources(config)
    on_gpu = "GPU" in resources
    # We write our own checkpoints, but Ray Train still needs a folder that every node sees, for its bookkeeping.
    filesystem, path = (RunFolder(config.output).scratch / "ray").resolve()
    TorchTrainer(
        _work,
        train_loop_config={"config": config, "examples": examples, "mailbox": mailbox},
        torch_config=TorchConfig(backend="nccl" if on_gpu else "gloo"),
        scaling_config=ScalingConfig(num_workers=config.workers, use_gpu=on_gpu, resources_per_worker=resources),
        run_config=RunConfig(
            name=f"attempt-{uuid.uuid4().hex[:12]}",
            storage_path=path,
            storage_filesystem=filesystem,
            failure_config=FailureConfig(max_failures=config.retries),
            worker_runtime_env={"env_vars": {} if on_gpu else KEEP_FREED_MEMORY},
        ),
    ).fit()


def run_workers(config: TrainConfig, examples: Location, on_event: Callable[[Event], bool]) -> Outcome:
    """Train until done, or until `on_event` returns True. Ctrl-C lets the workers save a checkpoint first."""
    import ray

    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    # The DEFAULT strategy keeps the actor out of a Tune trial's placement group, which holds only the trial's driver.
    mailbox = ray.remote(num_cpus=0, label_selector=here, scheduling_strategy="DEFAULT")(_Mailbox).remote()
    failures: list[BaseException] = []

    def fit() -> None:
        try:
            _fit(config, examples, mailbox)
        except BaseException as error:
            log.exception("Ray Train gave up.")
            failures.append(error)

    # Ray Train handles Ctrl-C itself on the main thread. On another it leaves that to us, so we can save first.
    trainer = threading.Thread(target=fit, daemon=True)
    trainer.start()
    outcome = None
    stop = False
    step = 0
    interrupted = threading.Event()
    with deferred_interrupt(interrupted.set):
        running = True
        while running:
            trainer.join(_POLL_SECONDS)
            running = trainer.is_alive()
            for event in ray.get(mailbox.collect.remote(stop or interrupted.is_set())):
                if isinstance(event, Outcome):
                    outcome = event
                elif isinstance(event, str):
                    relay(event)
                else:
                    step = step if isinstance(event, Notice) else event.step
                    stop |= on_event(event)
    ray.kill(mailbox)
    if interrupted.is_set() and not (outcome and outcome.status == "finished"):
        raise KeyboardInterrupt
    return outcome or Outcome("failed", step, f"the workers failed {config.retries + 1} times: {_cause(failures[0])}")


def _cause(error: BaseException) -> str:
    """The one line of Ray's report that says what went wrong."""
    causes = [*getattr(error, "worker_failures", {}).values(), error]
    lines = [line for line in str(causes[0]).splitlines() if re.match(r"[\w.]+(Error|Exception)\b", line)]
    return lines[-1] if lines else first_line(causes[0])
