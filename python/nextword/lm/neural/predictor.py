"""Running a trained network: over whole texts, and a word at a time."""

import dataclasses
from collections.abc import Iterator
from contextlib import AbstractContextManager

import numpy as np

from nextword._core.nn import Tensor
from nextword.arrays import Doubles, Floats, Ids, Integers
from nextword.lm.neural.network import Network
from nextword.lm.neural.parts import Memory
from nextword.lm.neural.tokens import Tokens
from nextword.nn.context import running
from nextword.progress import Bar
from nextword.text import BOUNDARY

_STREAMS, _READ_TOKENS = 96, 768  # few enough for their gates to stay in cache
_WINDOW_TOKENS = 2048
_PIECE_TOKENS = 16384  # whose vectors are held at once


@dataclasses.dataclass(frozen=True, eq=False)
class Predictor:
    """A network, and how it is to be run."""

    network: Network
    continuous: bool
    bfloat16: bool
    threads: int | None
    line_vectors: Floats | None = None

    def running(self, gradients: bool = False) -> AbstractContextManager[None]:
        return running(threads=self.threads or 0, gradients=gradients, bfloat16=self.bfloat16)

    def tokens(self, ids: Ids, offsets: Integers) -> Tokens:
        """A text of whole lines."""
        count = 0 if self.line_vectors is None else len(self.line_vectors)
        return Tokens.of(ids, offsets, self.continuous, count)

    def following(self, word: int, ids: Ids) -> Tokens:
        """Words that come after `word`, in a text that is read a few words at a time."""
        if self.line_vectors is not None and len(self.line_vectors) != 1:
            raise ValueError("this needs a model that was given one line vector, not one a line")
        inputs = np.empty_like(ids)
        inputs[:1], inputs[1:] = word, ids[:-1]
        restarts = np.zeros(len(ids), np.bool_) if self.continuous else inputs == BOUNDARY
        lines = None if self.line_vectors is None else np.zeros_like(ids)
        return Tokens(inputs, ids, restarts, lines)

    def read(self, tokens: Tokens, before: Memory) -> tuple[Floats, Memory]:
        """The vector that predicts each token, and the memory at the end."""
        with self.running():
            if len(tokens) <= _STREAMS:
                x, after = self.network.read(tokens[:, None], before, self.line_vectors)
                return x.numpy()[:, 0], after
            vectors = np.empty((len(tokens), self.network.width), np.float32)
            # Every stream starts from `before`, and all but the text's first clear it at once.
            memory, after = tuple(np.repeat(part, _STREAMS, 0) for part in before), before
            for positions in tokens.scoring_positions(_STREAMS, _READ_TOKENS):
                memory = tuple(part[: positions.shape[1]] for part in memory)
                x, memory = self.network.read(tokens[positions], memory, self.line_vectors)
                vectors[positions] = x.numpy()
                if (ended := positions[-1] == len(tokens) - 1).any():
                    after = tuple(part[ended] for part in memory)
        return vectors, after

    def pieces(
        self, tokens: Tokens, memory: Memory, progress: bool | None
    ) -> Iterator[tuple[slice, Floats, Floats, Memory]]:
        """For each piece of a text: its place, its vectors, its scores and the memory after it."""
        with Bar(
            "scoring", len(tokens), progress if len(tokens) > _WINDOW_TOKENS else False
        ) as bar:
            for first in range(0, len(tokens), _PIECE_TOKENS):
                place = slice(first, first + _PIECE_TOKENS)
                vectors, memory = self.read(tokens[place], memory)
                yield place, vectors, self.score(vectors, tokens.targets[place]), memory
                bar.update(len(vectors))

    def score(self, vectors: Floats, targets: Ids) -> Floats:
        """Each target's log probability, given its vector."""
        scores = np.empty(len(targets), np.float32)
        with self.running():
            for first in range(0, len(targets), _WINDOW_TOKENS):
                part = slice(first, first + _WINDOW_TOKENS)
                scores[part] = self.network.output.loss(Tensor(vectors[part]), targets[part])[1]
        return scores

    def score_text(
        self, tokens: Tokens, memory: Memory, progress: bool | None
    ) -> tuple[Floats, Memory]:
        """Each token's log probability, and the memory at the end."""
        scores = np.empty(len(tokens), np.float32)
        for place, _, piece, after in self.pieces(tokens, memory, progress):
            scores[place], memory = piece, after
        return scores, memory


class Position:
    """The state after some words. What follows from it is worked out when first asked for."""

    def __init__(self, predictor: Predictor, word: int = BOUNDARY, memory: Memory = ()) -> None:
        """`memory` is from before `word` was read."""
        self.predictor, self._word, self._memory = predictor, word, memory
        self._read: tuple[Floats, Memory] | None = None
        self._log_distribution: Floats | None = None

    def read(self, ids: Ids) -> tuple[Floats, "Position"]:
        """The vectors that predict some words, and the state after them."""
        vectors, memory = self._ahead() if len(ids) == 1 else self._run(ids)
        return vectors, Position(self.predictor, int(ids[-1]), memory)

    def vector(self) -> Floats:
        """The vector that predicts the next word."""
        return self._ahead()[0].reshape(-1)

    def log_distribution(self) -> Floats:
        if self._log_distribution is None:
            vector = Tensor(self.vector())
            with self.predictor.running():
                self._log_distribution = self.predictor.network.output.log_distribution(vector)
        return self._log_distribution

    def distribution(self) -> Doubles:
        probabilities = np.exp(self.log_distribution()).astype(np.float64)
        probabilities *= 1 / probabilities.sum()
        return probabilities

    def _ahead(self) -> tuple[Floats, Memory]:
        if self._read is None:
            self._read = self._run(np.zeros(1, np.int32))  # the target does not matter
        return self._read

    def _run(self, ids: Ids) -> tuple[Floats, Memory]:
        return self.predictor.read(self.predictor.following(self._word, ids), self._memory)
