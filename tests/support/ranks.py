"""Long-lived processes in a gloo group that run the real loop, so that each test needn't pay for starting them."""

import multiprocessing.connection
import os
import socket
import traceback


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Crash(Exception):
    """Leaves the loop as abruptly as a kill would: nothing is saved on the way out."""


def _serve(rank, count, port, pipe):
    group = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": count, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    os.environ.update({name: str(value) for name, value in group.items()}, GLOO_SOCKET_IFNAME="lo")
    import torch

    from raysum.training.engines import zero
    from raysum.training.loop import run_training
    from raysum.training.stepper import Stepper

    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo")
    # Otherwise ZeRO 3 would partition nothing of a toy model, and would gather all of it to validate.
    zero.SMALL_PARAMETER, zero.BUCKET = 0, 2000
    take = Stepper.take
    while True:
        config, examples, crash_at, stop_at = pipe.recv()
        events = []

        def take_or_crash(self, step, limits, crash_at=crash_at):
            if step == crash_at:
                raise Crash
            return take(self, step, limits)

        def report(event, events=events, stop_at=stop_at):
            events.append(event)
            return getattr(event, "step", 0) == stop_at

        Stepper.take = take_or_crash
        try:
            pipe.send((run_training(config, examples, torch.device("cpu"), report), events))
        except Crash:
            pipe.send((None, events))
        except Exception:
            pipe.send(traceback.format_exc())


class RankPool:
    def __init__(self):
        self._groups = {}

    def _start(self, count):
        context, port, members = multiprocessing.get_context("spawn"), free_port(), []
        for rank in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(rank, count, port, theirs), daemon=True)
            process.start()
            theirs.close()
            members.append((process, ours))
        return members

    def run(self, config, examples, crash_at=None, stop_at=None):
        """Returns the outcome (None after a crash) and the events."""
        if config.workers not in self._groups:
            self._groups[config.workers] = self._start(config.workers)
        pipes = [pipe for _, pipe in self._groups[config.workers]]
        try:
            for pipe in pipes:
                pipe.send((config, examples, crash_at, stop_at))
            answers = {}
            while len(answers) < len(pipes):
                for pipe in multiprocessing.connection.wait([p for p in pipes if p not in answers]):
                    answers[pipe] = pipe.recv()
                    assert not isinstance(answers[pipe], str), answers[pipe]
        except BaseException:
            self.close()
            raise
        return answers[pipes[0]]

    def first_process_id(self, workers):
        return self._groups[workers][0][0].pid

    def close(self):
        for members in self._groups.values():
            for process, _ in members:
                process.kill()
                process.join()
        self._groups.clear()
