"""What a sequence model reads at each step: a word, or a frame of feature vectors."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats
from nextword.lm.neural.parts import Arrays, Random, Weights, uniform
from nextword.sequence.batches import Sequences, offsets_of
from nextword.storage import State

_LEAST_DEVIATION = 1 / 32  # of its range, so that a feature that seldom moves is not blown up
_CONSTANT = 1e-30  # a smaller range has no scale in float32


def is_frames(sequence: object) -> bool:
    """Whether one sequence is a matrix of feature vectors, not a sentence."""
    if isinstance(sequence, list | tuple):
        return bool(sequence) and isinstance(sequence[0], list | tuple | np.ndarray)
    return getattr(sequence, "ndim", 0) >= 2


def as_frames(sequences: Iterable[ArrayLike], width: int | None = None) -> Sequences:
    """Checks that each sequence is a (steps, width) matrix of finite numbers."""
    matrices: list[Floats] = []
    for i, sequence in enumerate(sequences):
        try:
            matrix = np.asarray(sequence, np.float32)
        except (TypeError, ValueError) as error:
            raise ValueError(f"sequence {i} is not a matrix of feature vectors: {error}") from None
        if matrix.ndim != 2 or not matrix.shape[1] or width not in (None, matrix.shape[1]):
            raise ValueError(
                f"sequence {i} has shape {matrix.shape}; "
                f"give a matrix of (steps, {width or 'features'}), with a row for each frame"
            )
        if not np.isfinite(matrix).all():
            raise ValueError(f"sequence {i} holds NaN or infinity; replace those values")
        width = matrix.shape[1]
        matrices.append(matrix)
    if not matrices:
        return Sequences(np.empty((0, width or 0), np.float32), offsets_of([]))
    return Sequences.of(matrices)


@dataclasses.dataclass(frozen=True)
class Frames:
    """Brings feature vectors to the mean 0 and deviation 1 that they have in training."""

    mean: Floats
    scale: Floats

    @classmethod
    def fitted(cls, sequences: Sequences) -> Self:
        """For what `as_frames` gave."""
        if not len(sequences.values):
            raise ValueError("the training sequences hold no frames")
        values = sequences.values
        ranges = values.max(0).astype(np.float64) - values.min(0)
        deviations = np.maximum(values.std(0, np.float64), _LEAST_DEVIATION * ranges)
        deviations[ranges < _CONSTANT] = max(deviations.max(), 1)
        mean, scale = values.mean(0, np.float64), 1 / deviations
        return cls(mean.astype(np.float32), scale.astype(np.float32))

    def read(self, sequences: Iterable[ArrayLike]) -> Sequences:
        """Users' sequences, checked and standardised."""
        frames = as_frames(sequences, len(self.mean))
        return Sequences((frames.values - self.mean) * self.scale, frames.offsets)

    def to_state(self) -> State:
        return {"mean": self.mean, "scale": self.scale}

    @classmethod
    def from_state(cls, state: State) -> Self:
        mean = np.array(state["mean"], np.float32).reshape(-1)
        return cls(mean, np.array(state["scale"], np.float32).reshape(mean.shape))


def for_words(rows: int, width: int, random: Random) -> Arrays:
    """The first weights for reading ids."""
    return {"embedding": random.standard_normal((rows, width), np.float32) * np.float32(0.1)}


def for_frames(frames: Frames, width: int, random: Random) -> Arrays:
    """The first weights for reading frames."""
    size = len(frames.mean)
    return {
        "frames": uniform(random, size**-0.5, size, width),
        "frames.bias": np.zeros(width, np.float32),
    }


def embed(weights: Weights, values: NDArray[Any]) -> Tensor:
    """(steps, sequences, width), from a batch's values: embedding[id], or frame @ frames + bias."""
    if "frames" in weights:
        return ops.dense(Tensor(values), weights["frames"], weights["frames.bias"])
    return ops.embedding(weights["embedding"], values)
