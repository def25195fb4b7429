"""A recurrent layer over a padded batch, read forwards or both ways."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.lm.neural.parts import Arrays, Random, Weights, uniform

Cell = Literal["lstm", "elman"]

_GATES = {"lstm": 4, "elman": 1}
_SKIP = np.uint8(2)  # the core's code for a step of padding, which the state passes through


class Encoding(NamedTuple):
    """What a layer has read. Each direction has (hidden,) or (hidden, cells), in its own order."""

    directions: list[tuple[Tensor, ...]]

    def states(self) -> Tensor:
        """(steps, sequences, directions * units). Those at padding mean nothing."""
        ahead, *back = (direction[0] for direction in self.directions)
        return ops.concatenate([ahead, back[0][::-1]], -1) if back else ahead

    def final(self) -> list[Tensor]:
        """The last hidden state and, in an LSTM, cell: each (sequences, directions * units)."""
        parts = zip(*self.directions, strict=True)
        return [ops.concatenate([steps[-1] for steps in part], -1) for part in parts]


def initialise(
    name: str, cell: Cell, inputs: int, units: int, random: Random, both_ways: bool = False
) -> Arrays:
    """The first weights: `name`.input, .recurrent and .bias, and the same under `name`.back."""
    arrays, limit, width = {}, units**-0.5, _GATES[cell] * units
    for prefix in (name, f"{name}.back")[: 1 + both_ways]:
        arrays[f"{prefix}.input"] = uniform(random, limit, inputs, width)
        arrays[f"{prefix}.recurrent"] = uniform(random, limit, units, width)
        arrays[f"{prefix}.bias"] = np.zeros(width, np.float32)
    return arrays


def encode(weights: Weights, name: str, x: Tensor, real: NDArray[np.bool_]) -> Encoding:
    """Reads (steps, sequences, inputs). The weights say which cell it is, and how many ways."""
    kinds = ~real * _SKIP
    directions = [_run(weights, name, x, kinds)]
    if f"{name}.back.input" in weights:
        directions.append(_run(weights, f"{name}.back", x[::-1], kinds[::-1]))
    return Encoding(directions)


def _run(weights: Weights, name: str, x: Tensor, kinds: NDArray[np.uint8]) -> tuple[Tensor, ...]:
    inputs = ops.dense(x, weights[f"{name}.input"], weights[f"{name}.bias"])
    feedback = weights[f"{name}.recurrent"]
    if feedback.shape[0] == feedback.shape[-1]:
        return (ops.elman(inputs, feedback, None, kinds),)
    return ops.lstm(inputs, feedback, None, None, kinds)
