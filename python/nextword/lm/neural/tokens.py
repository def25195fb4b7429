"""A text as a network reads it, and the rectangular windows that it is cut into.

The text is laid out as a few streams side by side, and read a window of steps at a time. A
stream runs straight on from one line to the next, and the network is told where to clear its
memory. So independent lines need no padding, and long ones no special case.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nextword.arrays import Ids, Integers
from nextword.text import BOUNDARY

Flags = NDArray[np.bool_]


def passage_starts(offsets: Integers, continuous: bool) -> Flags:
    """For each token, whether it starts a line or, if continuous, follows a blank one."""
    starts = np.zeros(offsets[-1] + 1, np.bool_)
    starts[offsets[1:][offsets[1:] == offsets[:-1]] if continuous else offsets] = True
    return starts[:-1]


@dataclasses.dataclass(frozen=True)
class Tokens:
    """Arrays with an entry for each predicted token. Indexing takes the same part of each.

    Attributes:
        inputs: The word before it.
        targets: The word itself.
        restarts: Whether the memory is cleared before its input is read.
        lines: Its row among the line vectors, if there are any.
    """

    inputs: Ids
    targets: Ids
    restarts: Flags
    lines: Ids | None = None

    @classmethod
    def of(cls, ids: Ids, offsets: Integers, continuous: bool, line_count: int = 0) -> Self:
        """From a corpus's arrays, and the number of line vectors; one serves every line."""
        lines = None
        if line_count == 1:
            lines = np.zeros(len(ids), np.int32)
        elif line_count == len(offsets) - 1 > 0:
            lines = np.repeat(np.arange(line_count, dtype=np.int32), np.diff(offsets))
        elif line_count:
            raise ValueError(f"{line_count} line vectors for a text of {len(offsets) - 1} lines")
        inputs = np.concatenate([np.array([BOUNDARY], np.int32), ids])[:-1]
        return cls(inputs, ids, passage_starts(offsets, continuous), lines)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, which: Any) -> Self:
        lines = None if self.lines is None else self.lines[which]
        return type(self)(self.inputs[which], self.targets[which], self.restarts[which], lines)

    def __add__(self, other: Self) -> Self:
        return self.joined([self, other])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts, end to end."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        arrays: list[Any] = [None if each[0] is None else np.concatenate(each) for each in fields]
        return cls(*arrays)

    def renamed(self, mapping: Ids) -> Self:
        """With mapping[word] in each word's place."""
        return dataclasses.replace(self, inputs=mapping[self.inputs], targets=mapping[self.targets])

    def shuffled(self, random: "np.random.Generator") -> Self:
        """The passages between restarts, in a new order."""
        bounds = self._bounds()
        order = random.permutation(len(bounds) - 1)
        lengths = np.diff(bounds)[order]
        positions = np.repeat(bounds[order] - (np.cumsum(lengths) - lengths), lengths)
        positions += np.arange(len(self))
        shuffled = self[positions]
        shuffled.restarts[positions == 0] = True
        return shuffled

    def training_windows(self, streams: int, steps: int) -> Iterator[Self]:
        """Each `training_window` in turn."""
        for first in range(0, -(-len(self) // streams), steps):
            yield self.training_window(streams, first, steps)

    def training_window(self, streams: int, first: int, steps: int) -> Self:
        """Some steps of equal streams that cover the text. The last stream may wrap round."""
        length = -(-len(self) // streams)
        heads = np.arange(streams) * length
        window = self[(heads + np.arange(first, min(first + steps, length))[:, None]) % len(self)]
        window.restarts[0] |= first == 0
        return window

    def scoring_positions(self, streams: int, size: int) -> Iterator[Integers]:
        """Windows of whole passages, longest first. A stream that ends is left out from then on."""
        bounds = self._bounds()
        even = np.arange(streams + 1) * len(self) // streams
        cuts = np.unique(bounds[np.searchsorted(bounds, even)])
        order = np.argsort(-np.diff(cuts), kind="stable")
        heads, lengths = cuts[order], np.diff(cuts)[order]
        for begin, end in itertools.pairwise([0, *np.unique(lengths).tolist()]):
            running = heads[lengths >= end]
            steps = max(size // len(running), 1)
            for first in range(begin, end, steps):
                yield running + np.arange(first, min(first + steps, end))[:, None]

    def _bounds(self) -> Integers:
        return np.concatenate([[0], np.flatnonzero(self.restarts[1:]) + 1, [len(self)]])
