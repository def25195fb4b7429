"""Sequences of any lengths, and the padded batches in which a network reads them."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nextword.arrays import Integers
from nextword.lm.neural.parts import Random


@dataclasses.dataclass(frozen=True)
class Batch:
    """Some sequences side by side, time first, padded at their ends.

    Attributes:
        values: (steps, sequences, ...). Padding repeats a sequence's last value.
        real: (steps, sequences): which steps are not padding.
        places: (steps, sequences): where each value stands among those of all the sequences.
    """

    values: NDArray[Any]
    real: NDArray[np.bool_]
    places: Integers


@dataclasses.dataclass(frozen=True)
class Sequences:
    """Sequence i is values[offsets[i]:offsets[i + 1]]. A value is an id, or a row of numbers."""

    values: NDArray[Any]
    offsets: Integers

    @classmethod
    def of(cls, arrays: Sequence[NDArray[Any]]) -> Self:
        return cls(np.concatenate(arrays), offsets_of([len(array) for array in arrays]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def batch(self, rows: Integers) -> Batch:
        """These sequences, of which none may be empty."""
        starts, ends = self.offsets[rows], self.offsets[rows + 1]
        places = starts + np.arange((ends - starts).max())[:, None]
        real = places < ends
        np.minimum(places, ends - 1, out=places)
        return Batch(self.values[places], real, places)


def offsets_of(lengths: Sequence[int] | Integers) -> Integers:
    """Where sequences of these lengths start, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def by_length(
    lengths: Integers,
    *,
    tokens: int | None = None,
    sequences: int | None = None,
    random: "Random | None" = None,
) -> list[Integers]:
    """Groups the sequences that are not empty so that little is padding, the longest first.

    A group has at most `sequences` members, and unless it has only one, at most `tokens` steps
    with its padding. `random` shuffles equal lengths and the groups, whose sizes stay the same.
    """
    rows = np.flatnonzero(lengths)
    if random is not None:
        random.shuffle(rows)
    rows = rows[np.argsort(-lengths[rows], kind="stable")]
    groups, first = [], 0
    while first < len(rows):
        fitting = len(rows) if tokens is None else max(tokens // int(lengths[rows[first]]), 1)
        groups.append(rows[first : first + min(fitting, sequences or fitting)])
        first += len(groups[-1])
    return groups if random is None else [groups[i] for i in random.permutation(len(groups))]
