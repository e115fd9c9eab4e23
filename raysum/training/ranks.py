"""The processes of one run, as seen from one of them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import distributed

from raysum.errors import RaysumError, describe
from raysum.logs import log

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

    def on_each(self, action: Callable[[], T]) -> T:
        """Run on every rank, with no communication inside. If one fails, all raise, so that none is left waiting."""
        result, cause = _attempt(action)
        if causes := [cause for cause in self.gather(cause) if cause is not None]:
            raise RaysumError(causes[0])
        return result

    def on_first(self, action: Callable[[], T]) -> T:
        """Run on the first rank; every rank gets the result, or the error."""
        shared = list(_attempt(action)) if self.is_first else [None, None]
        distributed.broadcast_object_list(shared, src=0)
        result, cause = shared
        if cause is not None:
            raise RaysumError(cause)
        return cast(T, result)


def _attempt(action: Callable[[], Any]) -> tuple[Any, str | None]:
    try:
        return action(), None
    except (RaysumError, OSError) as error:
        log.exception("This rank failed.")
        return None, describe(error)
