"""The processes of one run, as seen from one of them."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import distributed

from raysum.errors import RaysumError, describe_os_error

T = TypeVar("T")


class Ranks:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.rank = distributed.get_rank()
        self.count = distributed.get_world_size()

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def total(self, values: torch.Tensor) -> torch.Tensor:
        values = values.to(self.device, non_blocking=True)
        distributed.all_reduce(values)
        return values

    def gather(self, value: T) -> list[T]:
        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def on_first(self, action: Callable[[], T]) -> T:
        """Run on the first rank; every rank gets the result, or the error, so that none is left waiting."""
        shared: list[Any] = [None, None]
        if self.is_first:
            try:
                shared[0] = action()
            except RaysumError as error:
                shared[1] = str(error)
            except OSError as error:
                shared[1] = describe_os_error(error)
        distributed.broadcast_object_list(shared, src=0)
        if shared[1] is not None:
            raise RaysumError(shared[1])
        return shared[0]
