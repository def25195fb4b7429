"""Keeping the ranks' copies of word2vec's tables together.

A row must be joined before its copies have drifted far, and they drift with use. So common words'
rows are exchanged after every leg of training, and rarer ones after every 2nd, 4th, 8th...
"""

import math
from collections.abc import Sequence

import numpy as np

from nextword._core import vectors as core
from nextword.arrays import Floats
from nextword.distributed import World

CYCLE = 128
"""The legs after which every row has been exchanged."""

_PARTNERS = (1, 0, 1)  # inputs and subwords are scored against outputs, and those against inputs
_TYPICAL_ROWS = 256
_PIECE_BYTES = 1 << 20  # of changes, which stay in the cache between their passes


def scores_per_use(cbow: bool, hierarchical: bool, window: int, negative: int) -> list[float]:
    """For each table, about how many scores move a row each time that its word occurs."""
    neighbours = (window + 1) / (3 if cbow else 1)
    inputs = neighbours * (12 if hierarchical else negative + 1)
    return [inputs, neighbours if hierarchical else inputs, inputs]


def _uses_between_exchanges(tokens: int, ranks: int) -> int:
    """More in a long text, where a row is still exchanged often; but too few for it to settle."""
    return max(8, 64 // ranks, min(tokens >> 21, 128))


class Exchange:
    """For a trainer whose tables are now the same on all ranks, with `legs` in an epoch."""

    def __init__(
        self, trainer: core.Trainer, legs: int, scores: Sequence[float], threads: int, world: World
    ) -> None:
        self._world = world
        self._replicas = [trainer.replica(i, world.size, threads) for i in range(len(scores))]
        self._periods, self._scores, self._weights = [], [], []
        wanted = _uses_between_exchanges(int(trainer.row_counts()[0].sum()), world.size)
        for counts, each in zip(trainer.row_counts(), scores, strict=True):
            uses = np.maximum.accumulate(counts[::-1])[::-1] / legs
            periods = np.clip(2 ** np.ceil(np.log2(wanted / uses)), 1, CYCLE)
            self._periods.append(periods.astype(np.int64))
            self._scores.append((counts / legs * periods * each).astype(np.float32))
            self._weights.append((uses[:_TYPICAL_ROWS] ** 0.75).astype(np.float32))

    def after(self, legs: int, rate: float) -> None:
        """Exchanges the rows that have changed and are due after so many legs of an epoch."""
        means = [self._mean(table) for table in range(2)]
        for table, replica in enumerate(self._replicas):
            due = int(self._periods[table].searchsorted(legs & -legs, "right"))
            rows = np.flatnonzero(self._world.add_up(replica.changed(due))).astype(np.int32)
            stiff = means[_PARTNERS[table]]
            size = max(_PIECE_BYTES // stiff.nbytes, 1)
            for first in range(0, len(rows), size):
                piece = rows[first : first + size]
                sums = self._world.add_up(replica.changes(piece, stiff))
                replica.agree(piece, stiff, sums, self._scores[table], rate)

    def _mean(self, table: int) -> Floats:
        """The direction of the commonest rows' weighted mean."""
        weights = self._weights[table]
        mean: Floats = np.einsum("i,ij", weights, self._replicas[table].agreed()[: len(weights)])
        return mean / (math.hypot(*mean.tolist()) or 1)
