"""A text of any size, brought into memory a load at a time.

A short text is one load. A long one is cut into blocks, which each epoch deals out anew, so that a
load holds text from many places. Nothing is kept for each token but the corpus's own, mapped ids.
"""

import bisect
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from nextword.arrays import Integers
from nextword.lm.neural.parts import Random
from nextword.lm.neural.tokens import Tokens
from nextword.text import BOUNDARY, Corpus

_LOAD_TOKENS = 1 << 20
_BLOCK_TOKENS = 1 << 12
_HELD_OUT_BLOCKS = 8


@dataclasses.dataclass(frozen=True)
class Excerpts:
    """Parts of a corpus. No context reaches from one part into the next.

    Attributes:
        spans: A row for each part: its first token, and the one after its last.
        first_line: The row of the corpus's first line among the line vectors, if there are any.
    """

    corpus: Corpus
    spans: Integers
    continuous: bool
    first_line: int | None = None

    @classmethod
    def whole(cls, corpus: Corpus, continuous: bool, first_line: int | None = None) -> Self:
        return cls(corpus, np.array([[0, len(corpus.ids)]]), continuous, first_line)

    def __len__(self) -> int:
        return int(np.diff(self.spans).sum())

    def split(self, count: int) -> tuple[Self, Self]:
        """The rest of a whole corpus, and about `count` tokens from a few places along it."""
        cuts = np.arange(_HELD_OUT_BLOCKS + 1) * len(self) // _HELD_OUT_BLOCKS
        middles = cuts[1:] - count // _HELD_OUT_BLOCKS
        return self._at(np.c_[cuts[:-1], middles]), self._at(np.c_[middles, cuts[1:]])

    def loads(self, random: Random) -> list[Self]:
        """Parts of about one size, which cover these excerpts."""
        if len(self) <= _LOAD_TOKENS:
            return [self]
        cuts = [np.r_[begin:end:_BLOCK_TOKENS, end] for begin, end in self.spans.tolist()]
        blocks = random.permutation(np.concatenate([np.c_[c[:-1], c[1:]] for c in cuts]))
        return [self._at(part) for part in np.array_split(blocks, -(-len(self) // _LOAD_TOKENS))]

    def tokens(self) -> Tokens:
        return Tokens.joined([self._read(begin, end) for begin, end in self.spans.tolist()])

    def _at(self, spans: Integers) -> Self:
        return dataclasses.replace(self, spans=spans)

    def _read(self, begin: int, end: int) -> Tokens:
        ids, offsets = self.corpus.ids, self.corpus.offsets
        first, last = np.searchsorted(offsets, [begin + 1, end]) - [1, 0]
        bounds = np.clip(offsets[first : max(first, last) + 1], begin, end) - begin
        tokens = Tokens.of(ids[begin:end], bounds, self.continuous)
        tokens.inputs[:1] = ids[begin - 1] if begin else BOUNDARY
        tokens.restarts[:1] = True
        if self.first_line is None:
            return tokens
        rows = np.arange(len(bounds) - 1, dtype=np.int32) + int(self.first_line + first)
        return dataclasses.replace(tokens, lines=np.repeat(rows, np.diff(bounds)))


class Windows(Sequence[Tokens]):
    """An epoch's training windows. Only the load of the last one asked for is in memory.

    `prepare` gives a load's tokens their order for this epoch, from the load's own generator.
    """

    def __init__(
        self,
        text: Excerpts,
        streams: int,
        steps: int,
        prepare: Callable[[Tokens, Random], Tokens],
        random: Random,
    ) -> None:
        self._loads, self._seed = text.loads(random), int(random.integers(1 << 62))
        self._streams, self._steps, self._prepare = streams, steps, prepare
        counts = (-(-len(load) // (streams * steps)) for load in self._loads)
        self._firsts = list(itertools.accumulate(counts, initial=0))
        self._loaded: dict[int, Tokens] = {}

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: int) -> Tokens:  # type: ignore[override]  # no slices
        load = bisect.bisect(self._firsts, range(len(self))[index]) - 1
        if load not in self._loaded:
            self._loaded.clear()
            random = np.random.default_rng([self._seed, load])
            self._loaded[load] = self._prepare(self._loads[load].tokens(), random)
        first = (index - self._firsts[load]) * self._steps
        return self._loaded[load].training_window(self._streams, first, self._steps)
