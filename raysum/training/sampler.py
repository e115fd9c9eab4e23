"""Which examples a step trains on. It depends on the seed and the step alone, never on the number of workers."""

import itertools
from functools import lru_cache

import numpy as np

_BATCHES_SORTED_TOGETHER = 50
_MOST_EPOCHS_SEARCHED = 100

Parts = list[np.ndarray]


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

    def largest_step(self, steps: int) -> int:
        """Of the first `steps`, numbered from 0: the one with the largest example, and then with the most tokens."""
        batches = map(self.batch, range(min(steps, _MOST_EPOCHS_SEARCHED * self.steps_per_epoch)))
        costs = [(int(self._sizes[batch].max()), int(self._sizes[batch].sum())) for batch in batches]
        return costs.index(max(costs))

    def _plan(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self._seed, epoch])
        # The last batch is filled by starting over, so that no example is left out.
        order = np.resize(random.permutation(len(self._sizes)), self.steps_per_epoch * self._batch_size)
        # Examples of like size share a batch, so there is less padding and no rank waits for another's long paper.
        pools = np.arange(len(order)) // (_BATCHES_SORTED_TOGETHER * self._batch_size)
        order = order[np.lexsort((self._sizes[order], pools))]
        return random.permutation(order.reshape(-1, self._batch_size))


def micro_batches(batch: np.ndarray, sizes: np.ndarray, ranks: int, fewest: int, tokens: int | None) -> list[Parts]:
    """Each rank's share of the batch, in the fewest parts that keep to the budget of `tokens`, padding included.

    An example that is over the budget by itself is a part of its own. All ranks get equally many parts, because ZeRO
    exchanges gradients after each. So a rank's last part is empty if it has one example fewer than it needs.
    """
    shares = [batch[rank::ranks] for rank in range(ranks)]
    for count in itertools.count(fewest):
        parts = [np.array_split(share, count) for share in shares]
        if not tokens or all(len(p) < 2 or len(p) * sizes[p].max() <= tokens for own in parts for p in own):
            break
    return parts
