"""Cutting a text into the rectangular batches that a recurrent network reads.

The text is laid out as a few streams side by side, and read a window of steps at a time. A
stream runs straight on from one line to the next, and the network is told where to clear its
memory. So independent lines need no padding, and long ones no special case.
"""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nextword.arrays import Ids, Integers


@dataclasses.dataclass(frozen=True)
class Window:
    """Arrays of shape (steps, streams)."""

    positions: Integers
    inputs: Ids
    targets: Ids
    restarts: NDArray[np.bool_]


def passage_starts(offsets: Integers, continuous: bool) -> Integers:
    """Where memory is cleared: at each line or, if continuous, each document. Then the end."""
    blank_lines = offsets[1:][offsets[1:] == offsets[:-1]]
    return np.unique(np.concatenate([offsets[[0, -1]], blank_lines]) if continuous else offsets)


def _window(ids: Ids, starts: Integers, positions: Integers) -> Window:
    # A text ends with the boundary id, so position -1 gives the first word its `<s>`.
    restarts = starts[np.searchsorted(starts, positions)] == positions
    return Window(positions, ids[positions - 1], ids[positions], restarts)


def training_steps(tokens: int, streams: int, steps: int) -> int:
    """How many windows `training_windows` gives."""
    return -(-tokens // (streams * steps))


def training_windows(ids: Ids, starts: Integers, streams: int, steps: int) -> Iterator[Window]:
    """Equal streams that cover the text. The last wraps round by fewer tokens than streams."""
    length = -(-len(ids) // streams)
    heads = np.arange(streams) * length
    for first in range(0, length, steps):
        offsets = np.arange(first, min(first + steps, length))
        yield _window(ids, starts, (heads + offsets[:, None]) % len(ids))


def scoring_windows(ids: Ids, starts: Integers, streams: int, tokens: int) -> Iterator[Window]:
    """Streams of whole passages, longest first. A stream that ends is left out from then on."""
    cuts = np.unique(starts[np.searchsorted(starts, np.arange(streams + 1) * len(ids) // streams)])
    order = np.argsort(-np.diff(cuts), kind="stable")
    heads, lengths = cuts[order], np.diff(cuts)[order]
    for begin, end in itertools.pairwise([0, *np.unique(lengths).tolist()]):
        running = heads[lengths >= end]
        steps = max(tokens // len(running), 1)
        for first in range(begin, end, steps):
            offsets = np.arange(first, min(first + steps, end))
            yield _window(ids, starts, running + offsets[:, None])
