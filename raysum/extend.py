"""What a package needs to add a model or a format. docs/extending.md has an example of each."""

from raysum.config.model import Limits, ModelConfig
from raysum.errors import Unreadable
from raysum.models.task import Batch, Example, Setup, Task
from raysum.paper import Budget
from raysum.readers.document import Document
from raysum.readers.structure.blocks import Draft
from raysum.readers.structure.headings import Heading
from raysum.text.selection import select

__all__ = [
    "Batch",
    "Budget",
    "Document",
    "Draft",
    "Example",
    "Heading",
    "Limits",
    "ModelConfig",
    "Setup",
    "Task",
    "Unreadable",
    "select",
]
