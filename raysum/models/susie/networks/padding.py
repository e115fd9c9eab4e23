"""Token ids as the padded tensors that every sequence-to-sequence model takes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

Ids = Sequence[int] | np.ndarray


def pad(rows: Sequence[Ids]) -> tuple[Tensor, Tensor]:
    """The rows, filled with zeros on the right to at least one column, and their lengths."""
    lengths = [len(row) for row in rows]
    padded = np.zeros((len(rows), max(1, *lengths)), dtype=np.int64)
    for line, row in zip(padded, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(padded), torch.tensor(lengths)


def source_mask(source: Tensor, lengths: Tensor) -> Tensor:
    """True for real tokens. An empty source keeps one position, since attention over nothing is undefined."""
    return torch.arange(source.size(1), device=source.device) < lengths.clamp(min=1)[:, None]


def training_inputs(sources: Sequence[Ids], targets: Sequence[Ids]) -> dict[str, Tensor]:
    """The arguments of a model's `forward`."""
    # With the longest targets first, a recurrent decoder can drop the rows that have finished by slicing off the end.
    order = sorted(range(len(targets)), key=lambda row: -len(targets[row]))
    source, source_lengths = pad([sources[row] for row in order])
    target, target_lengths = pad([targets[row] for row in order])
    # The (row, step) of each real target token is found here, since `nonzero` on a GPU would make the host wait.
    positions = (torch.arange(target.size(1)) < target_lengths[:, None]).nonzero()
    return {"source": source, "source_lengths": source_lengths, "target": target, "positions": positions}
