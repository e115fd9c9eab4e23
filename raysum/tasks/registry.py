"""Which task a `model` block describes."""

from raysum.config.training import ModelConfig
from raysum.tasks.base import Task


def task_class(config: ModelConfig) -> type[Task]:
    # Imported here, so that using one task doesn't pay for the other's libraries.
    if config.task == "susie":
        from raysum.tasks.susie import SusieTask

        return SusieTask
    if config.task == "roles":
        from raysum.tasks.roles import RolesTask

        return RolesTask
    from raysum.tasks.extract import ExtractTask

    return ExtractTask
