"""The processes of one run, as seen from one of them."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import distributed

from raysum.errors import RaysumError, describe
from raysum.logs import log
from raysum.training.failures import may_pass

T = TypeVar("T")


class Ranks:
    def __init__(self, device: torch.device, retries: int = 0, on_retry: Callable[[str], object] = log.warning) -> None:
        """`retries` is how often an action is tried again after a storage error that may pass."""
        self.device = device
        self.rank = distributed.get_rank()
        self.count = distributed.get_world_size()
        self._retries, self._on_retry = retries, on_retry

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

    def on_each(self, action: Callable[[], T], attempt: int = 0) -> T:
        """Run on every rank. If it fails on one, all try again or all raise, so that none is left waiting."""
        result: Any = None
        fault = None
        try:
            result = action()
        except (RaysumError, OSError) as error:
            log.exception("This rank failed.")
            fault = (may_pass(error), describe(error))
        if not (faults := [found for found in self.gather(fault) if found]):
            return result
        passing, cause = min(faults)
        if not passing or attempt == self._retries:
            raise RaysumError(cause)
        pause = min(4**attempt, 256)
        self._on_retry(f"Storage failed ({cause}). Retry {attempt + 1} of {self._retries} in {pause} s.")
        time.sleep(pause)
        return self.on_each(action, attempt + 1)

    def on_first(self, action: Callable[[], T]) -> T:
        """Run on the first rank; every rank gets the result, or the error."""
        result: Any = self.gather(self.on_each(lambda: action() if self.is_first else None))[0]
        return result
