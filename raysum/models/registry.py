"""Which task a `model` block describes."""

from raysum.config.training import ModelConfig
from raysum.models.task import Task


def task_class(config: ModelConfig) -> type[Task]:
    # Imported here, so that using one task doesn't pay for the other's libraries.
    if config.task == "susie":
        from raysum.models.susie.task import SusieTask

        return SusieTask
    if config.task == "roles":
        from raysum.models.roles.task import RolesTask

        return RolesTask
    from raysum.models.extractor.task import ExtractTask

    return ExtractTask
