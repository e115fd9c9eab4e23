"""Running a training job, and carrying its events back to the driver."""

import threading
import time
import uuid
from collections.abc import Callable

from raysum.distributed.capacity import describe_wait
from raysum.interrupts import deferred_interrupt
from raysum.logs import log, relay
from raysum.training.events import Event, Mailbox, Notice, Outcome
from raysum.training.failures import gave_up
from raysum.training.job import Job

_POLL_SECONDS = 0.25
_PATIENCE_SECONDS = 45


def run_workers(job: Job, on_event: Callable[[Event], bool]) -> Outcome:
    """Train until done, or until `on_event` returns True. After Ctrl-C or SIGTERM the workers save a checkpoint."""
    import ray

    from raysum.distributed.trainer import fit

    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    # The DEFAULT strategy keeps the actor out of a Tune trial's placement group, which holds only the trial's driver.
    options = {"name": f"raysum-events-{uuid.uuid4().hex[:8]}", "scheduling_strategy": "DEFAULT"}
    mailbox = ray.remote(Mailbox).options(num_cpus=0, label_selector=here, **options).remote()
    outcomes: list[Outcome] = []

    def run() -> None:
        try:
            fit(job, mailbox)
        except BaseException as error:
            log.exception("Ray Train gave up.")
            outcomes.append(gave_up(error, job.config))

    # Ray Train handles Ctrl-C itself on the main thread. On another it leaves that to us, so we can save first.
    trainer = threading.Thread(target=run, daemon=True)
    trainer.start()
    stop, running, last_word = threading.Event(), True, time.monotonic()
    with deferred_interrupt(stop.set):
        while running:
            trainer.join(_POLL_SECONDS)
            running = trainer.is_alive()
            posts, have_workers = ray.get(mailbox.collect.remote(stop.is_set()))
            if have_workers or time.monotonic() - last_word > _PATIENCE_SECONDS:
                posts += [] if have_workers else [Notice(describe_wait(job.config))]
                last_word = time.monotonic()
            for post in posts:
                if isinstance(post, Outcome):
                    outcomes.insert(0, post)
                elif isinstance(post, str):
                    relay(post)
                elif on_event(post):
                    stop.set()
            # Workers that haven't started have nothing to save, and there may never be room for them.
            running &= have_workers or not stop.is_set()
        ray.kill(mailbox)
    return outcomes[0] if outcomes else Outcome("stopped", 0)
