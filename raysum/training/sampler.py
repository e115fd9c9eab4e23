"""Which examples a step trains on. It depends on the seed and the step alone, never on the number of workers."""

from functools import lru_cache

import numpy as np

_BATCHES_SORTED_TOGETHER = 50


class Sampler:
    def __init__(self, sizes: np.ndarray, batch_size: int, seed: int) -> None:
        self._sizes = sizes
        self._batch_size = batch_size
        self._seed = seed
        self.steps_per_epoch = -(-len(sizes) // batch_size)
        self._batches_of = lru_cache(maxsize=1)(self._plan)

    def batch(self, step: int) -> np.ndarray:
        """Indices for the step numbered from 0, smallest example first."""
        epoch, position = divmod(step, self.steps_per_epoch)
        return self._batches_of(epoch)[position]

    def _plan(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self._seed, epoch])
        # The last batch is filled by starting over, so that no example is left out.
        order = np.resize(random.permutation(len(self._sizes)), self.steps_per_epoch * self._batch_size)
        # Examples of like size share a batch, so there is less padding and no rank waits for another's long paper.
        pools = np.arange(len(order)) // (_BATCHES_SORTED_TOGETHER * self._batch_size)
        order = order[np.lexsort((self._sizes[order], pools))]
        return random.permutation(order.reshape(-1, self._batch_size))


def micro_batches(batch: np.ndarray, rank: int, ranks: int, accumulation: int) -> list[np.ndarray]:
    return np.array_split(batch[rank::ranks], accumulation)
