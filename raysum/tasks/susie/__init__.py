"""SUSIE: a structured summary, written section by section."""

from raysum.tasks.susie.task import SusieTask

__all__ = ["SusieTask"]
