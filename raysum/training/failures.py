"""What to tell the user when training fails, and whether trying again could help."""

import errno
import re
from collections.abc import Sequence

from raysum.config.training import TrainConfig
from raysum.errors import RaysumError, first_line
from raysum.training.events import Outcome, WorkersLost

_LASTING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOENT)
# These are the words of torch on a GPU and on a CPU, of CUDA's libraries, of Python, and of Ray's memory monitor.
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|ALLOC_FAILED|MemoryError|running low on memory")
_LOST_PEER = re.compile(r"Connection (?:closed|reset) by peer|remote process exited")


def may_pass(error: BaseException | None) -> bool:
    """Whether this is a fault of storage, such as a timeout, or an error of ours that one caused."""
    if isinstance(error, OSError):
        return error.errno not in _LASTING and not isinstance(error, FileNotFoundError)
    return isinstance(error, RaysumError) and may_pass(error.__context__)


def diverged(symptom: str, step: int) -> RaysumError:
    return RaysumError(
        f"{symptom} at step {step}, so training stopped; no saved weights were replaced. "
        "Try a lower optimizer.lr, or precision=fp32"
    )


def cause_of(error: BaseException) -> str:
    """What went wrong, from a report in which Ray has wrapped a worker's traceback."""
    error = getattr(error, "health_check_failure", error)
    lines = [line for line in str(error).splitlines() if re.match(r"[\w.]+(Error|Exception)\b", line)]
    cause = lines[-1] if lines else first_line(error)
    # NCCL's first line is the same for many faults. The reason comes after these words.
    reason = re.search(r"Last error:\s*(\S.*)", str(error))
    return f"{cause} ({reason[1]})" if reason else cause


def failure_event(errors: Sequence[BaseException], config: TrainConfig) -> Outcome | WorkersLost:
    """An outcome if starting the workers again would end the same way."""
    # When one rank fails, the others lose their connection to it, which says nothing of the cause.
    error = min(errors, key=lambda error: bool(_LOST_PEER.search(str(error))))
    if advice := _out_of_memory(error, config):
        return Outcome("failed", 0, advice)
    return WorkersLost(f"A worker failed: {cause_of(error)}")


def gave_up(error: BaseException, config: TrainConfig) -> Outcome:
    if isinstance(error, RaysumError):
        return Outcome("failed", 0, str(error))
    cause = cause_of([*getattr(error, "worker_failures", {}).values(), error][0])
    return Outcome("failed", 0, f"the workers failed {config.retries + 1} times: {cause}")


def _out_of_memory(error: BaseException, config: TrainConfig) -> str | None:
    """If the error is a lack of memory, a message with the keys that would still save some."""
    if not _OUT_OF_MEMORY.search(f"{type(error).__name__} {error}"):
        return None
    tokens, stage = config.micro_batch_tokens, config.deepspeed.zero_stage if config.engine == "deepspeed" else 0
    remedies = {
        f"a micro_batch_tokens below {tokens}" if tokens else "micro_batch_tokens": True,
        "activation_checkpointing=true": not config.activation_checkpointing,
        "engine=deepspeed": config.engine == "ddp",
        "a higher deepspeed.zero_stage": stage < 3,
        "deepspeed.offload": config.deepspeed.offload == "none" and config.device != "cpu",
    }
    return (
        f"a worker ran out of memory ({cause_of(error)[:200]}). These keys save memory, and the run resumes with them: "
        f"{', '.join(remedy for remedy, helps in remedies.items() if helps)}. `raysum train --check` tries them"
    )


def gpu_faults() -> list[str]:
    """Why torch can't use this machine's GPUs, if it can't. Ray counts GPUs without asking torch."""
    import torch

    if not torch.version.cuda and not torch.version.hip:
        return [f"torch {torch.__version__} there is built for CPUs only: install a CUDA build"]
    if not torch.cuda.is_available():
        return [f"torch {torch.__version__} can't use it: it needs a driver for CUDA {torch.version.cuda}"]
    built_for = [int(found[1]) for name in torch.cuda.get_arch_list() if (found := re.match(r"sm_(\d+)", name))]
    gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    too_old = (gpu.name for gpu in gpus if 10 * gpu.major + gpu.minor < min(built_for, default=0))
    return [f"torch {torch.__version__} no longer supports the {name}: install an older torch" for name in too_old]
